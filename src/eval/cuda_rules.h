// What a program may do on the CPU, and not on CUDA. The simulated device
// stands in for CUDA here, and computes with the CPU's kernels.

#ifndef EXPORTFUZZ_SRC_EVAL_CUDA_RULES_H_
#define EXPORTFUZZ_SRC_EVAL_CUDA_RULES_H_

#include <span>

#include "src/eval/exactness.h"

namespace xf {

// Returns the rule that is broken, or null. `values` are those of the operands
// and numbers that the op computes on.
const char* CheckForCuda(const Op& op, std::span<const Spread> values,
                         bool in_autocast);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_CUDA_RULES_H_
