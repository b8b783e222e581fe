// Checks generated programs against LibTorch's functionalization, thousands a
// second, in a forked child so that a crash costs only the rest of a batch.

#ifndef EXPORTFUZZ_SRC_SEARCH_NATIVE_BATCH_H_
#define EXPORTFUZZ_SRC_SEARCH_NATIVE_BATCH_H_

#include <cstdint>
#include <vector>

#include "src/outcome/tally.h"
#include "src/target/baseline.h"

namespace xf {

struct NativeBatch {
  Tally tally;
  std::vector<Difference> failed;
};

NativeBatch RunNativeBatch(uint64_t seed, int64_t programs,
                           const CheckerOptions& options);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_NATIVE_BATCH_H_
