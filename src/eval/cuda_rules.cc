#include "src/eval/cuda_rules.h"

#include <algorithm>

#include "src/base/text.h"

namespace xf {
namespace {

bool Any(std::span<const Spread> values, NumberKind kind) {
  return std::ranges::count(values, kind, &Spread::kind) > 0;
}

// PyTorch's OpInfo lists these dtypes for the CPU alone.
const char* CheckKernel(const Op& op, std::span<const Spread> values) {
  const bool multiplies_matrices =
      op.math == Math::kAffine ||
      (op.math == Math::kProduct && op.Has(kReduces));
  if (multiplies_matrices && values[0].kind <= NumberKind::kInteger)
    return "CUDA does not multiply matrices of integers";
  if (op.Stem() == "scatter_reduce_" && values[0].kind == NumberKind::kBool)
    return "CUDA has no scatter_reduce for bool";
  return nullptr;
}

const char* CheckExactness(const Op& op, std::span<const Spread> values) {
  if (op.family == Family::kLayer && op.name.starts_with("conv"))
    return "cuDNN may convolve by transforms, which are not exact";
  if (op.math == Math::kRounds)
    return "its error bound is not known to hold for CUDA's kernels";
  if (op.math == Math::kSequence &&
      (op.Stem() == "logspace" || Contains(op.name, "window")))
    return "CUDA's powers and cosines are not correctly rounded";
  if (!Any(values, NumberKind::kFloat)) return nullptr;
  // PyTorch does so for a number, and TVM's --use_fast_math for any divisor.
  if (op.math == Math::kRemainder && values.back().digits > 1)
    return "CUDA divides by way of a rounded reciprocal";
  if (op.math == Math::kPower && !op.Has(kReduces))
    return "TVM's kernels for CUDA take powers by way of logarithms";
  return nullptr;
}

}  // namespace

const char* CheckForCuda(const Op& op, std::span<const Spread> values,
                         bool in_autocast) {
  if (const char* broken = CheckExactness(op, values)) return broken;
  if (values.empty()) return nullptr;
  // The simulated device would predict another dtype for these.
  if (in_autocast && Any(values, NumberKind::kFloat) &&
      (op.Stem() == "sum" || op.Stem() == "cumsum" ||
       op.Stem() == "rnn_relu_cell"))
    return "autocast has another rule for it on CUDA than on the CPU";
  return CheckKernel(op, values);
}

}  // namespace xf
