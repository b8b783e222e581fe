#include <fmt/format.h>
#include <sched.h>

#include <algorithm>

#include "src/base/errors.h"
#include "src/campaign/campaign.h"
#include "src/cli/commands.h"

namespace xf {
namespace {

struct RunArguments {
  TargetFlags target;
  std::string time;
  std::optional<int64_t> programs;
  std::string out = kDefaultFolder;
  std::optional<uint64_t> seed;
  int jobs = 0;  // 0 for one on each core.
  std::string fail_on;
  bool no_known = false;
  std::vector<std::string> known;
  bool no_guidance = false;
  bool plain = false;
};

// A worker takes up to a gigabyte, so memory can be the tighter limit.
int DefaultJobs() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  const auto gigabytes =
      static_cast<int>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 30);
  return std::max(1, std::min(CPU_COUNT(&cores), gigabytes / 2));
}

int RunCommand(const RunArguments& arguments) {
  CampaignOptions options{
      .checker = arguments.target.Resolve(Use::kCampaigns),
      .folder = arguments.out,
      .programs = arguments.programs,
      .seed = arguments.seed,
      .jobs = arguments.jobs > 0 ? arguments.jobs : DefaultJobs(),
      .guided = !arguments.no_guidance && !arguments.plain,
      .plain = arguments.plain};
  if (!arguments.no_known) options.known = KnownFolders(arguments.known);
  if (!arguments.time.empty() || !arguments.programs) {
    options.time = ParseDuration(
        arguments.time.empty() ? "60s" : arguments.time, "--time");
  }
  // Before a folder is made for a device that is not there.
  if (options.checker.device == Device::kCuda)
    Checker(options.checker).worker();

  const auto [summary, findings] = RunCampaign(options);
  if (summary.tally.programs > 0 || summary.broken.empty()) {
    fmt::print("{}", ClosingText(summary, findings, options.folder));
  }
  if (!summary.broken.empty()) throw HarnessError(summary.broken);
  const bool has_new = std::ranges::any_of(findings, [&](const Fault& finding) {
    return NeedsAttention(StandingOf(finding, summary));
  });
  return !arguments.fail_on.empty() && has_new ? 1 : 0;
}

}  // namespace

void AddRun(Command root) {
  const Command command = root.Add("run", "Run a campaign");
  RunArguments& run = command.Runs(RunCommand);
  command
      .Option("--time", run.time,
              "90, 90s, 5m or 8h; 60s unless --programs is given")
      .Takes("TIME");
  command.Option("--programs", run.programs, "Stop after this many programs")
      .Between(1, int64_t{1} << 60);
  command
      .Option("--out", run.out,
              "The campaign's folder; resumed if it holds one")
      .Takes("DIR")
      .ShowsDefault();
  command.Option("--seed", run.seed,
                 "With --programs and --jobs 1, repeats a campaign");
  command.Option("--jobs", run.jobs, "Workers; by default one for each core")
      .Between(1, 1024);
  command
      .Option("--fail-on", run.fail_on,
              "Exit with 1 on a fault that is not known")
      .OneOf({"new"});
  const Flag no_known =
      command.Switch("--no-known", run.no_known, "Ignore the known faults");
  command.Option("--known", run.known, "Another folder of known faults")
      .Takes("DIR")
      .Excludes(no_known);
  command.Switch("--no-guidance", run.no_guidance,
                 "Measure coverage, but do not steer by it");
  command.Switch("--plain", run.plain,
                 "One program and one pipeline at a time, for comparison");
  run.target.Declare(command);
}

}  // namespace xf
