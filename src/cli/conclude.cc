#include "src/cli/conclude.h"

#include <algorithm>
#include <cstdio>

#include "src/base/text.h"
#include "src/report/closing_text.h"

namespace xf {

int Conclude(const RunOutcome& outcome) {
  std::puts(outcome.Line().c_str());
  // A fail has had its findings listed already.
  if (outcome.status == Status::kInconclusive) {
    constexpr size_t kMostReasons = 12;
    for (size_t i = 1; i < std::min(outcome.reasons.size(), kMostReasons); ++i)
      std::printf("  %s\n", OneLine(outcome.reasons[i], 400).c_str());
  }
  return ExitCode(outcome.status);
}

void DeclareFailOn(Command command, std::string& fail_on,
                   const std::string& by_default) {
  command
      .Option("--fail-on", fail_on,
              "Exit with 1 on any fault that is neither known nor fixed, or "
              "only on a regression, and with 3 if the run is inconclusive. By "
              "default, " +
                  by_default)
      .OneOf({"never", "new", "regression"});
}

int Conclude(const CampaignResult& result, const Path& folder, bool is_gate) {
  const Summary& summary = result.summary;
  const bool broke = !summary.broken.empty();
  if (summary.tally.programs + summary.tally.cases > 0 || !broke)
    std::fputs(ClosingText(summary, result.findings, folder).c_str(), stdout);
  const int code = Conclude(OutcomeOf(summary, result.findings));
  if (broke) {
    std::fflush(stdout);
    std::fprintf(stderr, "exportfuzz: %s\n", summary.broken.c_str());
  }
  if (is_gate) return code;
  return ExitCode(broke ? Status::kInconclusive : Status::kPass);
}

}  // namespace xf
