// Error bounds for what cannot be exact. A bound says how far any correct
// computation may be from the true result.

#ifndef EXPORTFUZZ_SRC_EVAL_ROUNDING_H_
#define EXPORTFUZZ_SRC_EVAL_ROUNDING_H_

#include <map>
#include <span>

#include "src/eval/exactness.h"
#include "src/eval/invoke.h"

namespace xf {

// For a layer whose Math is kRounds. It is infinite if the arguments are such
// that no bound is known.
double LayerError(const Statement& statement, const Environment& environment);

// Judges any other op whose Math is kRounds against its evaluation in float64.
class Float64Reference {
 public:
  // The statement has not run yet. `errors` are those of its tensors.
  Float64Reference(Statement statement, Environment environment,
                   const std::map<Var, double>& errors);

  // The bound is a small multiple of how far `result` is from the reference, or
  // of its dtype's rounding, and what the operands' errors can add to that.
  double ErrorOf(const at::Tensor& result) const;

 private:
  at::Tensor exact_;
  double size_ = 1;
  double terms_ = 0;
  double drift_ = 0;
};

// For any other op, some of whose operands have errors.
double PropagatedError(const Op& op, std::span<const Spread> operands);

// Whether the bound is well below the rounding of a 16-bit float of this size
// or, for such a float, within a few dozen of its own roundings.
bool IsTight(double error, double size, DType dtype);

// Whether every value that a correct backend may hold for `tensor` rounds to
// the same value of `dtype`, so that the cast's result is exact.
bool RoundsAlike(const at::Tensor& tensor, double error, DType dtype);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_ROUNDING_H_
