// The view, creation and conversion ops that the table leaves out, and why.
// An entry is a whole stem, or one overload ("range." is the default one).

#include <array>

#include "src/program/op.h"

namespace xf {

std::span<const Exclusion> Exclusions() {
  static constexpr auto kExclusions = std::to_array<Exclusion>({
      {"rand.generator rand_like.generator randint.generator "
       "randint.low_generator randint_like.Tensor_generator "
       "randint_like.generator randint_like.low_generator_dtype "
       "randn.generator randn_like.generator randperm.generator",
       "takes a generator, and programs draw from the default one"},
      {"randint_like.Tensor", "older releases of PyTorch lack it"},
      {"ccol_indices coalesce col_indices crow_indices indices row_indices "
       "values sparse_bsc_tensor sparse_bsr_tensor sparse_compressed_tensor "
       "sparse_coo_tensor sparse_csc_tensor sparse_csr_tensor to_dense "
       "to_dense_backward to_sparse to_sparse_bsc to_sparse_bsr to_sparse_csc "
       "to_sparse_csr to_mkldnn to_mkldnn_backward to_padded_tensor "
       "empty_quantized",
       "sparse, nested, quantized or opaque; programs hold dense tensors"},

      {"from_file", "reads a file, and a program is only data"},
      {"pin_memory", "needs an accelerator's host allocator"},
      {"lift_fresh slice_inverse",
       "inserted by tracers; people do not write it"},
      {"narrow.Tensor tensor_split.tensor_indices_or_sections",
       "the shape depends on data, which export refuses"},
      {"logspace.Tensor_Tensor logspace.Tensor_Scalar logspace.Scalar_Tensor",
       "a power of arbitrary data is not exact"},
      {"range.", "Python always calls range.step"},
  });
  return kExclusions;
}

}  // namespace xf
