// What guides the search, in place of code coverage: LibTorch is not
// instrumented, and the faults lie in how ops combine rather than in any
// branch.

#ifndef EXPORTFUZZ_FUZZ_FEATURES_H_
#define EXPORTFUZZ_FUZZ_FEATURES_H_

#include <cstdint>
#include <vector>

#include "src/eval/evaluate.h"

namespace xf {

// Hashes of the chains of ops through each storage, of the dtypes that meet in
// an op, and of the layouts that it sees. Requires a valid evaluation.
std::vector<uint64_t> FeaturesOf(const Program& program,
                                 const Evaluation& evaluation);

}  // namespace xf

#endif  // EXPORTFUZZ_FUZZ_FEATURES_H_
