// Holds a sweep against an earlier one, and reduces what got worse.

#ifndef EXPORTFUZZ_SRC_SWEEP_AGAINST_H_
#define EXPORTFUZZ_SRC_SWEEP_AGAINST_H_

#include <string>
#include <vector>

#include "src/sweep/record.h"
#include "src/target/baseline.h"

namespace xf {

struct SweepComparison {
  struct Regression {
    const SweptCase* swept;  // It is one of the later record's.
    std::string pipeline;
    Verdict before;

    const Verdict& now() const { return swept->verdicts.at(pipeline).verdict; }
  };
  std::vector<Regression> regressions;  // The shortest programs come first.
  // These count verdicts.
  size_t compared = 0;
  size_t improved = 0;
  // The earlier sweep lacks these, or one of the two skipped the case.
  size_t uncompared = 0;
  Reasons unjudged;  // These of them could be regressions.
};

SweepComparison Compare(const SweepRecord& before, const SweepRecord& now);

// With a `comparison`, only regressions are failures, and otherwise each wrong
// case is one.
RunOutcome OutcomeOf(const SweepRecord& sweep,
                     const SweepComparison* comparison);

// Files a finding in `folder` for each cause, until the deadline of the
// target's checker. Returns their
// titles.
std::vector<std::string> ReduceRegressions(const SweepComparison& comparison,
                                           Builds builds, const Path& folder);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SWEEP_AGAINST_H_
