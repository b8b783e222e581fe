#include <fmt/format.h>

#include <algorithm>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/campaign/triager.h"
#include "src/cli/commands.h"
#include "src/cli/model_flags.h"
#include "src/model/load.h"
#include "src/model/module.h"
#include "src/report/finding_files.h"
#include "src/report/progress.h"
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

int NoDifference(const std::string& file) {
  fmt::print("{}: it does not differ on any selected pipeline\n", file);
  return 1;
}

int ReduceModel(const ReduceArguments& arguments, const Module& module) {
  if (arguments.target.baseline)
    throw InputError(
        "--baseline is for .xf programs; `check` takes it for models");
  CheckerOptions options = arguments.target.Resolve(Use::kAlways);
  ModelFlags().Apply(arguments.target, {module.file}, options);
  Checker checker(options);
  checker.RequireAvailable();
  std::vector<Result> results =
      CheckModule(checker, module, options.pipelines, /*diagnose=*/false);
  std::erase_if(results, [](const Result& r) { return !r.verdict.differs(); });
  if (results.empty()) return NoDifference(arguments.file);
  // It takes the first fault, and a lint only if there is none.
  const Result& first = *std::ranges::min_element(
      results, {}, [](const Result& r) { return IsLint(r.verdict.kind); });
  const std::string what =
      fmt::format("{}: {}", first.pipeline->name, first.verdict.detail);
  Progress progress;
  progress.Note("reducing " + what);
  const auto reduced = ReduceModule(checker, module, first, [&](size_t count) {
    progress.Update(Plural(count, "call") + " left");
  });
  if (!reduced) {
    throw HarnessError(fmt::format(
        "{}: the PyTorch calls that it makes in eager do not show this by "
        "themselves, so it lies in the Python around them, or needs the real "
        "data. `exportfuzz check` names the line or the submodule.",
        arguments.file));
  }
  const auto& [source, result] = *reduced;
  const auto script = [&](bool brief) {
    return checker.worker().Repro(source, *result.pipeline, result.verdict.kind,
                                  result.verdict.detail, brief);
  };
  std::string text = script(/*brief=*/true);
  if (text.empty()) text = script(/*brief=*/false);
  const Path folder = Path(arguments.out) / "models" / module.file.stem();
  WriteScript(
      folder,
      fmt::format("{}: {}", result.pipeline->name, result.verdict.detail), text,
      *result.pipeline, checker);
  progress.Note("The script is " + (folder / "repro.py").string());
  fmt::print("{}", ReadFile(folder / "repro.py"));
  return 0;
}

int ReduceCommand(const ReduceArguments& arguments) {
  if (const std::optional<Module> module = AsModule(arguments.file))
    return ReduceModel(arguments, *module);
  TargetFlags target = arguments.target;
  Path file = arguments.file;
  // A finding says where its program differs.
  const Path folder = FindingFolder(file);
  if (!std::filesystem::exists(file)) file = folder;
  if ((file == folder || file.filename() == "program.xf") &&
      std::filesystem::exists(folder / "finding.json")) {
    const Fault fault = ReadFault(folder);
    if (target.pipelines.empty() &&
        fault.pipeline->provenance == Provenance::kBuiltIn)
      target.pipelines = fault.pipeline->name;
    if (target.device == "cpu") target.device = kDeviceName(fault.device);
  }
  Checker checker(target.Resolve(Use::kCampaigns));
  Baseline baseline(target.BaselinePython(), checker.options());
  const Loaded loaded = LoadProgram(file, checker.device());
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
  if (differences.empty()) return NoDifference(arguments.file);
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
  const Command command = root.Add(
      "reduce", "Cut a differing program or model down to what matters");
  ReduceArguments& reduce = command.Runs(ReduceCommand);
  command
      .Option("FILE", reduce.file,
              "A .xf program, a finding, or a model, which is executed")
      .Required();
  command
      .Option(
          "--out", reduce.out,
          "A finding goes in DIR/findings, and a model's script in DIR/models")
      .Takes("DIR")
      .ShowsDefault();
  reduce.target.Declare(command);
  reduce.target.DeclareBaseline(command);
}

}  // namespace xf
