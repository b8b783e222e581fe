#include "src/cli/conclude.h"

#include <algorithm>
#include <cstdio>

#include "src/base/errors.h"

namespace xf {

void DeclareFailOn(Command command, std::string& fail_on) {
  command
      .Option("--fail-on", fail_on,
              "Exit with 1 on any fault that is neither known nor fixed, or "
              "only on one that is a regression")
      .OneOf({"new", std::string(kOnRegression)});
}

int Conclude(const CampaignResult& result, const Path& folder,
             const std::string& fail_on) {
  const Summary& summary = result.summary;
  if (summary.tally.programs + summary.tally.cases > 0 ||
      summary.broken.empty()) {
    std::fputs(ClosingText(summary, result.findings, folder).c_str(), stdout);
  }
  if (!summary.broken.empty()) throw HarnessError(summary.broken);
  std::printf("The whole report is %s\n", (folder / "report.html").c_str());
  const bool fails =
      std::ranges::any_of(result.findings, [&](const Fault& finding) {
        return fail_on == kOnRegression
                   ? IsOpenRegression(finding, summary)
                   : NeedsAttention(StandingOf(finding, summary));
      });
  return !fail_on.empty() && fails ? 1 : 0;
}

}  // namespace xf
