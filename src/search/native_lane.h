// Checks generated programs against LibTorch's functionalization, thousands a
// second, in a forked child so that a crash costs only the rest of a batch.

#ifndef EXPORTFUZZ_SRC_SEARCH_NATIVE_LANE_H_
#define EXPORTFUZZ_SRC_SEARCH_NATIVE_LANE_H_

#include <cstdint>
#include <vector>

#include "src/report/tally.h"
#include "src/triage/investigate.h"

namespace xf {

struct NativeBatch {
  Tally tally;
  Hits hits;
  std::vector<Difference> unexplained;  // The first few, and one that crashed.
  int64_t more_unexplained = 0;
  // A few of those that were refused or put down to a fault, for the baseline.
  std::vector<Difference> settled;
};

NativeBatch RunNativeBatch(uint64_t seed, int64_t programs,
                           const CheckerOptions& options,
                           const KnownFaults& faults);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_NATIVE_LANE_H_
