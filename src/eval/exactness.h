// Decides, from the operands alone, whether every correct backend must compute
// the very same result. That is what lets the oracle do without a tolerance.

#ifndef EXPORTFUZZ_SRC_EVAL_EXACTNESS_H_
#define EXPORTFUZZ_SRC_EVAL_EXACTNESS_H_

#include <optional>
#include <span>
#include <vector>

#include "src/program/op.h"

namespace xf {

// Bounds on the values of one tensor or number.
struct Spread {
  NumberKind kind = NumberKind::kFloat;
  std::optional<DType> dtype;  // Unset for a Python number.
  size_t count = 0;
  double lowest = 0;  // Of the finite values and 0.
  double highest = 0;
  double grain = 1;  // A power of two, at most 1, of which all are multiples.
  int digits = 0;    // The most binary digits that one of them needs.
  double smallest = 0;  // The least magnitude; 0 if there are no values.
  bool finite = true;
  // A value that float32 has to round comes out as a tie for a narrower float.
  bool rounds_twice = false;
  double error = 0;  // A correct backend may be this far from the true values.

  double Size() const { return highest > -lowest ? highest : -lowest; }
};

Spread SpreadOf(std::span<const double> values, NumberKind kind,
                std::optional<DType> dtype);

// Whether converting to `dtype` is defined, and the same everywhere.
bool CastsSafely(const Spread& spread, DType dtype);

// Whether the values are small and coarse enough to compute on.
bool IsTame(const Spread& spread);

// The most that float32 rounds by, relative to the value.
inline constexpr double kRoundoff = 0x1p-24;

// Returns the error of a sum or a product in float32, whose operands may have
// errors of their own.
double ErrorOf(const Op& op, std::span<const Spread> operands);

// For ops that compute. `stated` is the op's dtype or out argument, and
// `exponent` its power, where it has them.
bool ComputesExactly(const Op& op, std::span<const Spread> operands,
                     std::optional<DType> stated, double exponent);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_EXACTNESS_H_
