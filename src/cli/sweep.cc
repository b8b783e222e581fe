#include <fmt/format.h>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/conclude.h"
#include "src/cli/search_flags.h"
#include "src/generate/suite.h"
#include "src/program/python.h"
#include "src/program/text.h"
#include "src/sweep/runner.h"
#include "src/sweep/scorecard.h"

namespace xf {
namespace {

constexpr Seconds kReduction{180};

struct SweepArguments {
  TargetFlags target;
  SearchFlags search;
  std::string out = "sweep.json";
  std::vector<std::string> against;
  std::vector<std::string> join;
  int tier = 1;
  std::string time;
};

void PrintCounts(const SweepRecord& record) {
  constexpr std::string_view kRow = "  {:<16} {:>8} {:>8} {:>8} {:>8}\n";
  fmt::print("{} cases in {:.0f} CPU seconds{}.\n", record.cases.size(),
             record.cpu_seconds,
             record.complete ? "" : ", which is not all of them");
  fmt::print(kRow, "pipeline", "right", "wrong", "refused", "skipped");
  for (const std::string& pipeline : record.pipelines) {
    fmt::print(kRow, pipeline, record.Count(pipeline, Outcome::kOk),
               record.Count(pipeline, Outcome::kDiffers),
               record.Count(pipeline, Outcome::kUnsupported),
               record.Count(pipeline, Outcome::kSkipped));
  }
  size_t known = 0;
  for (const auto& [id, each] : record.cases) {
    for (const auto& [pipeline, result] : each.verdicts)
      known += result.known.empty() ? 0 : 1;
  }
  if (known > 0)
    fmt::print("Of the wrong ones, known faults account for {}.\n", known);
}

void PrintComparison(const SweepComparison& comparison, Device device) {
  constexpr size_t kMostShown = 10;
  fmt::print(
      "Of {} verdicts, {} got worse and {} got better. {} more could not be "
      "compared.\n",
      comparison.compared, comparison.regressions.size(), comparison.improved,
      comparison.uncompared);
  for (size_t i = 0; i < std::min(kMostShown, comparison.regressions.size());
       ++i) {
    const SweepComparison::Regression& each = comparison.regressions[i];
    const Program program = ParseProgram(each.swept->ProgramFor(each.pipeline),
                                         "a case of the sweep")
                                .program;
    fmt::print("  {}: {}, and was {}: {}\n", OneLine(each.pipeline, 40),
               each.now().Words(), each.before.Words(),
               OneLine(PrintOneLine(program, device), 100));
  }
}

SweepOptions OptionsOf(const SweepArguments& arguments) {
  SweepOptions options{.tier = arguments.tier,
                       .shard = arguments.search.OwnShard(),
                       .ops = arguments.search.Ops(),
                       .known = KnownFaults::Load(KnownFolders({})),
                       .earlier = ReadRecords(arguments.against)};
  if (!arguments.time.empty())
    options.time = ParseDuration(arguments.time, "--time");
  TargetFlags target = arguments.target;
  if (target.pipelines.empty()) target.pipelines = "export,decomposed,relax";
  options.checker = target.Resolve(Use::kCampaigns);
  options.jobs = arguments.search.Jobs(options.checker);
  return options;
}

void Reduce(const SweepComparison& comparison, CheckerOptions options,
            const Path& baseline_python, const Path& folder) {
  fmt::print("Reducing them into {}\n", (folder / "findings").string());
  std::fflush(stdout);
  options.deadline = Now() + kReduction;
  Checker checker(options);
  Baseline baseline(baseline_python, options);
  for (const std::string& title :
       ReduceRegressions(comparison, {checker, baseline}, folder))
    fmt::print("  {}\n", title);
}

int SweepCommand(const SweepArguments& arguments) {
  const Path out = arguments.out;
  if (out.extension() != ".json" || std::filesystem::is_directory(out))
    throw InputError("--out " + arguments.out +
                     ": expected a file whose name ends in .json");
  for (const std::string& earlier : arguments.against) {
    if (std::filesystem::weakly_canonical(earlier) ==
        std::filesystem::weakly_canonical(out))
      throw InputError(earlier +
                       ": --out would replace the sweep that --against names");
  }
  const SweepOptions options = OptionsOf(arguments);
  const Path baseline_python = arguments.target.BaselinePython();
  auto [record, broken] = arguments.join.empty()
                              ? RunSweep(options)
                              : SweepResult{ReadRecords(arguments.join)};
  if (record.cases.empty() && !broken.empty()) throw HarnessError(broken);
  if (record.cases.empty())
    throw InputError("no case of the sweep was selected");
  record.run.joined = !arguments.join.empty();
  const bool is_gate = !arguments.against.empty();
  const SweepComparison comparison = Compare(options.earlier, record);
  const RunOutcome outcome = OutcomeOf(record, is_gate ? &comparison : nullptr);
  WriteRecord(out, record, outcome);
  const Path page = Path(out).replace_extension(".html");
  WriteScorecard(page, record, comparison, outcome, options.known);
  PrintCounts(record);
  fmt::print("The scorecard is {}\n", page.string());
  if (is_gate && broken.empty() && comparison.compared == 0)
    throw InputError(arguments.against.front() +
                     ": it has none of this sweep's cases on these pipelines");
  if (is_gate) PrintComparison(comparison, record.device);
  if (!comparison.regressions.empty() && arguments.join.empty() &&
      broken.empty())
    Reduce(comparison, options.checker, baseline_python,
           Path(out).replace_extension());
  const int code = Conclude(outcome);
  if (!broken.empty() && !(is_gate && outcome.status == Status::kFail))
    throw HarnessError(broken);
  return is_gate ? code : 0;
}

}  // namespace

void AddSweep(Command root) {
  const Command command =
      root.Add("sweep", "Run the constructed suite, and write a scorecard");
  SweepArguments& sweep = command.Runs(SweepCommand);
  command
      .Option("--out", sweep.out,
              "The verdicts; the page gets the same name with .html")
      .Takes("FILE.json")
      .ShowsDefault();
  command
      .Option(
          "--against", sweep.against,
          "Exit with 1 on what is worse than in these sweeps, and reduce it")
      .Takes("OLD.json");
  command
      .Option("--tier", sweep.tier,
              "1 has each class once, 2 all pairs and 3 triples")
      .Between(1, kTiers)
      .ShowsDefault();
  command.Option("--time", sweep.time, "Stop after this long").Takes("TIME");
  sweep.search.Declare(command,
                       "Run only the cases that have one of these ops");
  command
      .Option("--join", sweep.join,
              "Run nothing, and join the verdicts of these shards")
      .Takes("FILE.json");
  sweep.target.Declare(command);
  sweep.target.DeclareBaseline(command);
}

}  // namespace xf
