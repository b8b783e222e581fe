// Error bounds for what cannot be exact. A bound says how far any correct
// float32 computation may be from the true result.

#ifndef EXPORTFUZZ_SRC_EVAL_ROUNDING_H_
#define EXPORTFUZZ_SRC_EVAL_ROUNDING_H_

#include <span>

#include "src/eval/exactness.h"
#include "src/eval/invoke.h"

namespace xf {

// For an op whose Math is kRounds. It is infinite if the arguments are such
// that no bound is known.
double LayerError(const Statement& statement, const Environment& environment);

// For any other op, some of whose operands have errors.
double PropagatedError(const Op& op, std::span<const Spread> operands);

// Whether the bound is well below the rounding of a 16-bit float of this size.
bool IsTight(double error, double size);

// Whether every value that a correct backend may hold for `tensor` rounds to
// the same value of `dtype`, so that the cast's result is exact.
bool RoundsAlike(const at::Tensor& tensor, double error, DType dtype);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_ROUNDING_H_
