#include <fmt/format.h>
#include <sched.h>

#include <algorithm>

#include "src/base/errors.h"
#include "src/campaign/campaign.h"
#include "src/cli/commands.h"

namespace xf {
namespace {

// A worker takes up to a gigabyte, so memory can be the tighter limit.
int DefaultJobs() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  const auto gigabytes =
      static_cast<int>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 30);
  return std::max(1, std::min(CPU_COUNT(&cores), gigabytes / 2));
}

}  // namespace

int RunCommand(const RunArguments& arguments) {
  CampaignOptions options{
      .checker = arguments.target.Resolve(Use::kCampaigns),
      .folder = arguments.out,
      .programs = arguments.programs,
      .seed = arguments.seed,
      .jobs = arguments.jobs > 0 ? arguments.jobs : DefaultJobs()};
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
  const bool has_new = std::ranges::count(findings, false, &Fault::known) > 0;
  return !arguments.fail_on.empty() && has_new ? 1 : 0;
}

}  // namespace xf
