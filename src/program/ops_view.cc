// Ops that return a view of their argument, and ops that change a tensor's
// metadata in place.

#include "src/program/op_row.h"

namespace xf {

std::vector<OpRow> ViewRows() {
  const std::string self = "alias self:any";
  const std::string starred = "method; star={self}.";
  const std::string diagonal = ", offset:offset?, dim1:dim?, dim2:other_dim?";
  // clang-format off
  return {
      {"select.int", self + ", dim:dim, index:position", kBoth, kRank1 | kFilled},
      {"slice.Tensor", self + ", dim:dim?, start:start?, end:end?, step:{1|2|3}?", "", kRank1},
      {"getitem", self + ", index indices:subscript", "subscript={self}[{indices.index}]", kPythonOnly},
      {"view", self + ", size:reshape", starred + "view({size.star})"},
      {"reshape", self + ", shape:reshape", starred + "reshape({shape.star}); function"},
      {"transpose.int", self + ", dim0:dim, dim1:other_dim", kBoth},
      {"permute", self + ", dims:permutation", starred + "permute({dims.star}); function"},
      {"unsqueeze", self + ", dim:new_dim", kBoth},
      {"squeeze", self, kBoth},
      {"squeeze.dim", self + ", dim:dim", kBoth},
      {"squeeze.dims", self + ", dim:dims", kBoth},
      {"expand", self + ", size:expansion, *, implicit:flag??", starred + "expand({size.star})"},
      {"narrow", self + ", dim:dim, start:position, length:length", kBoth, kRank1},
      {"diagonal", self + diagonal, kBoth, kRank2},
      {"unfold", self + ", dimension:dim, size:window, step:{1|2|3|4}", "method", kFilled},
      {"flatten.using_ints", self + ", start_dim:dim?, end_dim:later_dim?", kBoth},
      {"unflatten.int", self + ", dim:dim, sizes:factors", kBoth, kRank1},
      {"t", self, kBoth, kMatrix},
      {"detach", self, kBoth},
      {"data", self, "attribute={self}.data", kPythonOnly},
      {"alias", self, ""},
      {"as_strided", self + ", size:inner_size, stride:inner_strides, storage_offset:inner_offset?", kBoth, kRestrides | kFilled},
      {"view.dtype", self + ", dtype:same_width_dtype", "method", 0, Math::kReinterprets},
      {"view_as", self + ", meta other:same_count", "method"},
      {"reshape_as", self + ", meta other:same_count", "method"},
      {"expand_as", self + ", meta other:wider", "method"},
      {"broadcast_to", self + ", size:expansion", kBoth},
      {"ravel", self, kBoth},
      {"swapaxes", self + ", axis0:dim, axis1:other_dim", kBoth},
      {"swapdims", self + ", dim0:dim, dim1:other_dim", kBoth},
      {"movedim.int", self + ", source:dim, destination:other_dim", kBoth},
      {"movedim.intlist", self + ", source:permutation, destination:permutation", kBoth, kRank1},
      {"moveaxis.int", self + ", source:dim, destination:other_dim", kBoth},
      {"moveaxis.intlist", self + ", source:permutation, destination:permutation", kBoth, kRank1},
      {"numpy_T", self, "attribute={self}.T"},
      {"mT", self, "attribute={self}.mT", kRank2},
      {"mH", self, "attribute={self}.mH", kRank2 | kConjugates},
      {"matrix_H", self, "attribute={self}.H", kMatrix | kConjugates},
      {"adjoint", self, kBoth, kRank2 | kConjugates},
      {"linalg_diagonal", "alias A:any, *" + diagonal, "function=torch.linalg.diagonal({*})", kRank2},
      {"atleast_1d", self, "function"},
      {"atleast_2d", self, "function"},
      {"atleast_3d", self, "function"},
      {"real", self, "attribute={self}.real; function"},
      {"conj", self, kBoth, kConjugates},
      {"resolve_conj", self, kBoth},
      {"resolve_neg", self, kBoth},
      {"positive", self, "method; function; operator=+{self}", kNumbers},
      {"unbind.int", self + ", dim:dim?", kBoth, kRank1 | kFilled | kPicks},
      {"split.Tensor", self + ", split_size:{1|2|3|9}, /, dim:dim?", kBoth, kRank1 | kPicks},
      {"split.sizes", self + ", split_size:partition, /, dim:{0}?", kBoth, kRank1 | kPicks},
      {"split_with_sizes", self + ", split_sizes:partition, dim:partition_dim", kBoth, kRank1 | kPicks},
      {"chunk", self + ", chunks:{1|2|3|9}, dim:dim?", kBoth, kRank1 | kPicks},
      {"tensor_split.sections", self + ", sections:{1|2|3}, /, dim:dim?", kBoth, kRank1 | kPicks},
      {"tensor_split.indices", self + ", indices:cuts, /, dim:dim?", kBoth, kRank1 | kPicks},
      {"hsplit.int", self + ", sections:{1|2|3}", kBoth, kRank1 | kPicks},
      {"hsplit.array", self + ", indices:cuts", kBoth, kRank1 | kPicks},
      {"vsplit.int", self + ", sections:{1|2|3}", kBoth, kRank2 | kPicks},
      {"vsplit.array", self + ", indices:cuts", kBoth, kRank2 | kPicks},
      {"dsplit.int", self + ", sections:{1|2|3}", kBoth, kRank3 | kPicks},
      {"dsplit.array", self + ", indices:cuts", kBoth, kRank3 | kPicks},
      {"imag", "alias self:complex", "function", kOfComplex},
      {"view_as_real", "alias self:complex", "function", kOfComplex},
      {"view_as_complex", "alias self:pairs", "function", kOfComplex},
  };
  // clang-format on
}

std::vector<OpRow> MetadataRows() {
  const std::string self = "reshape self:any";
  // clang-format off
  return {
      {"unsqueeze_", self + ", dim:new_dim", "method"},
      {"squeeze_", self, "method"},
      {"squeeze_.dim", self + ", dim:dim", "method"},
      {"squeeze_.dims", self + ", dim:dims", "method"},
      {"transpose_", self + ", dim0:dim, dim1:other_dim", "method", kRank2},
      {"t_", self, "method", kMatrix},
      {"swapaxes_", self + ", axis0:dim, axis1:other_dim", "method", kRank2},
      {"swapdims_", self + ", dim0:dim, dim1:other_dim", "method", kRank2},
      {"as_strided_", self + ", size:inner_size, stride:inner_strides, storage_offset:inner_offset?", kBoth, kRestrides | kFilled},
      {"resize_", self + ", size:smaller_shape, *, memory_format:{contiguous_format}?", "method", kRestrides},
      {"resize_as_", self + ", meta the_template:same_count, /, *, memory_format:{contiguous_format}?", "method", kRestrides},
      {"set_.source_Tensor", self + ", alias source:same_dtype", "method"},
      {"detach_", self, "method"},
  };
  // clang-format on
}

std::vector<OpRow> SubclassRows() {
  // clang-format off
  return {
      // `self + 1`, by whichever route the program's subclass overrides.
      {"overridden", "self:overrider", "override={self}.{override}", kPythonOnly | kNumbers, Math::kSum},
      {"make_subclass", "alias self:any", "function=torch.Tensor._make_subclass(Sub, {self})", kPythonOnly},
  };
  // clang-format on
}

}  // namespace xf
