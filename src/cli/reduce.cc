#include <fmt/format.h>

#include "src/base/errors.h"
#include "src/campaign/claim.h"
#include "src/campaign/store.h"
#include "src/campaign/triage_desk.h"
#include "src/check/load.h"
#include "src/cli/commands.h"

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
  const Loaded loaded = LoadProgram(arguments.file, checker.device());
  const Checked checked = checker.Check(loaded.program, loaded.evaluation,
                                        checker.options().pipelines);
  if (checked.invalid)
    throw InputError(arguments.file + ": " + *checked.invalid);

  for (const Result& result : checked.results) {
    if (!result.verdict.differs()) continue;
    const Claim claim(arguments.out);
    RequireHealthy(checker, *result.pipeline);
    std::optional<Investigation> investigation =
        Investigate(checker, {}, loaded.program, *result.pipeline);
    if (!investigation) continue;
    Store store(arguments.out, KnownFaults::Load(KnownFolders({})));
    store.BeginRun();
    const std::string id = store.File(*investigation, checker).id;
    const Fault& fault = store.faults().faults().at(id);
    fmt::print("{}{}\n  {}\n", fault.title, fault.known ? " (known)" : "",
               (Path(arguments.out) / "findings" / id / "report.md").string());
    return 0;
  }
  fmt::print("{}: it does not differ on any selected pipeline\n",
             arguments.file);
  return 1;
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
}

}  // namespace xf
