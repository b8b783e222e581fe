#include <fmt/format.h>

#include <algorithm>

#include "src/base/errors.h"
#include "src/campaign/triager.h"
#include "src/cli/commands.h"
#include "src/model/load.h"
#include "src/report/finding_files.h"
#include "src/store/damage.h"
#include "src/store/folder_lock.h"
#include "src/store/store.h"

namespace xf {
namespace {

struct ReduceArguments {
  TargetFlags target;
  std::string file;
  std::string out = kDefaultFolder;
};

int ReduceCommand(const ReduceArguments& arguments) {
  if (Path(arguments.file).extension() == ".py") {
    throw InputError(
        arguments.file +
        ": only .xf programs can be reduced; `check` takes Python modules");
  }
  Checker checker(arguments.target.Resolve(Use::kCampaigns));
  Baseline baseline(arguments.target.BaselinePython(), checker.options());
  const Loaded loaded = LoadProgram(arguments.file, checker.device());
  checker.RequireAvailable();
  const Pipelines& pipelines = checker.options().pipelines;
  std::vector<Difference> differences;
  for (const Result& result :
       checker.Check(loaded.program, loaded.evaluation, pipelines)
           .WithEager(pipelines)) {
    if (result.verdict.skipped()) continue;
    BaselineResult against =
        baseline.Compare(loaded.program, *result.pipeline, result.verdict);
    if (IsFault(result.verdict, against))
      differences.push_back({loaded.program, result.pipeline, result.verdict,
                             std::move(against)});
  }
  if (differences.empty()) {
    fmt::print("{}: it does not differ on any selected pipeline\n",
               arguments.file);
    return 1;
  }
  // It takes a regression before an old fault, and otherwise the first.
  const Difference& difference = *std::ranges::max_element(
      differences, {},
      [](const Difference& d) { return d.against.regression(); });

  const FolderLock lock(arguments.out);
  for (const std::string& warning : SetAsideDamage(arguments.out))
    fmt::print(stderr, "{}\n", warning);
  checker.RequireHealthy(*difference.pipeline);
  baseline.RequireHealthy(pipelines);
  Store store(arguments.out, KnownFaults::Load(KnownFolders({})));
  store.BeginRun();
  Findings findings({checker, baseline}, store);
  const Fault& fault = Triager(findings).Investigate(difference);
  fmt::print(
      "{}{}{}{}\n  {}\n", fault.title,
      fault.IsRegression() ? " (regression)" : "",
      fault.known ? " (known)" : "", FlakyNote(fault),
      (Path(arguments.out) / "findings" / fault.id / "report.md").string());
  return 0;
}

}  // namespace

void AddReduce(Command root) {
  const Command command =
      root.Add("reduce", "Turn a differing program into a finding");
  ReduceArguments& reduce = command.Runs(ReduceCommand);
  command.Option("FILE", reduce.file, "A .xf program").Required();
  command.Option("--out", reduce.out, "The finding goes in DIR/findings")
      .Takes("DIR")
      .ShowsDefault();
  reduce.target.Declare(command);
  reduce.target.DeclareBaseline(command);
}

}  // namespace xf
