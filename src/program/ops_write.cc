// Ops that write to the elements of a tensor.

#include "src/program/op_row.h"

namespace xf {

using enum Math;

std::vector<OpRow> CopyRows() {
  const std::string item = ", index indices:subscript, value:assigned";
  const std::string self = "overwrite self:any";
  // clang-format off
  return {
      {"copy_", self + ", src:cast_source, /, non_blocking:flag?", "method", kPointwise},
      {"setitem", self + item, "subscript={self}[{indices.index}] = {value}", kPythonOnly | kScatters},
      {"fill_.Scalar", self + ", value:fill", kBoth},
      {"fill_.Tensor", self + ", value:unit", kBoth},
      {"zero_", self, kBoth},
      {"uniform_", self + ", from:{-2.0|0.0|3.0}, to:{3.0|4.0}, /" + kGenerator, "method", kFloats, kDraws},
      {"normal_", self + ", mean:{0.0|5.0}?, std:{1.0|0.25|0.0}?" + kGenerator, "method", kFloats, kDraws},
      {"exponential_", self + ", lambd:{1.0|4.0}?" + kGenerator, "method", kFloats, kDraws},
      {"bernoulli_.float", self + ", p:{0.5|0.25|1.0}?" + kGenerator, "method", 0, kDraws},
      {"random_.from", self + ", from:{-3|0|1}, to:{2|7|100}, /" + kGenerator, "method", 0, kDraws},
  };
  // clang-format on
}

std::vector<OpRow> InPlaceRows() {
  const std::string self = "update self:any";
  const std::string tensor = self + ", other:source";
  const std::string typed = self + ", other:typed_source";
  const std::string scalar = self + ", other:scalar";
  const std::string bits = self + ", other:bit_scalar";
  const std::string rounding = ", *, rounding_mode:{floor|trunc}";
  const std::string scales = ", *, beta:{2|0|1|-1}?, alpha:{2|0|1|-1}?";
  const auto with = [](const std::string& symbol) {
    return "method; operator={self} " + symbol + " {other}";
  };
  constexpr int kNumeric = kPointwise | kNumbers;
  constexpr int kReal = kPointwise | kFloats;
  constexpr int kBitwise = kPointwise | kBits;
  // clang-format off
  return {
      {"add_.Scalar", scalar + kAlpha, with("+="), kPointwise, kSum},
      {"add_.Tensor", tensor + kAlpha, with("+="), kPointwise, kSum},
      {"sub_.Scalar", scalar + kAlpha, with("-="), kNumeric, kSum},
      {"sub_.Tensor", tensor + kAlpha, with("-="), kNumeric, kSum},
      {"mul_.Scalar", scalar, with("*="), kPointwise, kProduct},
      {"mul_.Tensor", tensor, with("*="), kPointwise, kProduct},
      {"div_.Scalar", self + ", other:{2|-2|4|0.5|1}", with("/="), kReal, kQuotient},
      {"div_.Tensor", self + ", other:divisors", with("/="), kReal, kQuotient},
      {"div_.Scalar_mode", self + ", other:divisor" + rounding, "method", kNumeric, kRemainder},
      {"div_.Tensor_mode", self + ", other:divisors" + rounding, "method", kNumeric, kRemainder},
      {"floor_divide_.Scalar", self + ", other:divisor", with("//="), kNumeric, kRemainder},
      {"remainder_.Scalar", self + ", other:divisor", with("%="), kNumeric, kRemainder},
      {"remainder_.Tensor", self + ", other:divisors", with("%="), kNumeric, kRemainder},
      {"fmod_.Scalar", self + ", other:divisor", "method", kNumeric, kRemainder},
      {"neg_", self, kBoth, kNumeric, kSum},
      {"abs_", self, kBoth, kNumeric, kSum},
      {"sign_", self, "method", kNumeric, kCompares},
      {"relu_", self, "method; function; functional=torch.nn.functional.relu({self}, inplace=True)", kNumeric, kCompares},
      {"hardtanh_", self + ", min_val:{-1|0|-2}?, max_val:{1|2}?", "function=torch.nn.functional.hardtanh_({*})", kReal, kCompares},
      {"leaky_relu_", self + ", negative_slope:{0.5|2.0|0.25}", "function=torch.nn.functional.leaky_relu_({*})", kReal, kProduct},
      {"threshold_", self + ", threshold:scalar, value:scalar", "function", kNumeric, kCompares},
      {"floor_", self, kBoth, kReal, kCompares},
      {"ceil_", self, kBoth, kReal, kCompares},
      {"trunc_", self, kBoth, kReal, kCompares},
      {"round_", self, kBoth, kReal, kCompares},
      {"frac_", self, kBoth, kReal, kCompares},
      {"square_", self, kBoth, kNumeric, kPower},
      {"pow_.Scalar", self + ", meta exponent:{2|0|3}", "method; operator={self} **= {exponent}", kNumeric, kPower},
      {"clamp_", self + ", min:bound, max:upper_bound?", kBoth, kNumeric, kCompares},
      {"clamp_.Tensor", self + ", min:typed_source?, max:typed_source?", kBoth, kNumeric, kCompares},
      {"clamp_min_", self + ", min:scalar", kBoth, kNumeric, kCompares},
      {"clamp_max_", self + ", max:scalar", kBoth, kNumeric, kCompares},
      {"clamp_min_.Tensor", self + ", min:typed_source", kBoth, kNumeric, kCompares},
      {"heaviside_", self + ", values:typed_source", "method", kNumeric, kCompares},
      {"addcmul_", self + ", tensor1:typed_source, tensor2:typed_source, *, value:{2|-1|0}?", "method", kNumeric, kProduct},
      {"lerp_.Scalar", self + ", end:typed_source, weight:{0.5|0.25|1.0|2.0}", "method", kReal, kProduct},
      {"eq_.Scalar", scalar, "method", kPointwise, kCompares},
      {"ne_.Tensor", tensor, "method", kPointwise, kCompares},
      {"lt_.Scalar", scalar, "method", kPointwise, kCompares},
      {"le_.Tensor", tensor, "method", kPointwise, kCompares},
      {"gt_.Tensor", tensor, "method", kPointwise, kCompares},
      {"ge_.Scalar", scalar, "method", kPointwise, kCompares},
      {"logical_not_", self, "method", kPointwise, kCompares},
      {"logical_and_", tensor, "method", kPointwise, kCompares},
      {"logical_or_", tensor, "method", kPointwise, kCompares},
      {"logical_xor_", tensor, "method", kPointwise, kCompares},
      {"bitwise_not_", self, "method", kBitwise, kCompares},
      {"bitwise_and_.Scalar", bits, with("&="), kBitwise, kCompares},
      {"bitwise_and_.Tensor", typed, with("&="), kBitwise, kCompares},
      {"bitwise_or_.Scalar", bits, with("|="), kBitwise, kCompares},
      {"bitwise_or_.Tensor", typed, with("|="), kBitwise, kCompares},
      {"bitwise_xor_.Tensor", typed, with("^="), kBitwise, kCompares},
      {"tril_", self + ", meta diagonal:offset?", "method", kRank2},
      {"triu_", self + ", meta diagonal:offset?", "method", kRank2},
      {"fill_diagonal_", self + ", fill_value:fill, wrap:flag?", "method", kMatrix},
      {"cumsum_", self + ", dim:dim, *, dtype:own_dtype?", "method", kNumbers | kReduces, kSum},
      {"cumprod_", self + ", dim:dim, *, dtype:own_dtype?", "method", kNumbers | kReduces, kPower},
      {"addmm_", self + ", mat1:left_factor, mat2:right_factor" + scales, "method", kMatrix | kNumbers | kReduces, kProduct},
      {"addr_", self + ", vec1:column, vec2:row" + scales, "method", kMatrix, kProduct},
      {"exp_", self, kBoth, kReal, kRounds},
      {"sqrt_", "update self:positive", kBoth, kReal, kRounds},
      {"sigmoid_", self, kBoth, kReal, kRounds},
      {"tanh_", self, kBoth, kReal, kRounds},
      {"silu_", self, "functional=torch.nn.functional.silu({self}, inplace=True)", kReal, kRounds},
      {"dropout_", self + ", p:{0.5|0.75|1.0}, train:{true}", "functional=torch.nn.functional.dropout({self}, {p}, {train}, True); function", kReal, kDraws},
  };
  // clang-format on
}

std::vector<OpRow> IndexedRows() {
  const std::string self = "update self:any";
  const std::string mask = self + ", index mask:mask";
  const std::string along = self + ", dim:dim, index index:positions";
  const std::string scatter = self + ", dim:dim, index index:scatter_positions";
  constexpr int kAdds = kFilled | kNumbers | kReduces;
  // clang-format off
  return {
      {"masked_fill_.Scalar", mask + ", value:fill", "method"},
      {"masked_fill_.Tensor", mask + ", value:unit", "method"},
      {"masked_scatter_", mask + ", source:pool", "method"},
      {"additem", self + ", index indices:subscript, value:assigned", "subscript={self}[{indices.index}] += {value}", kPythonOnly | kScatters, kSum},
      {"index_fill_.int_Scalar", along + ", value:fill", "method", kFilled},
      {"index_fill_.int_Tensor", along + ", value:unit", "method", kFilled},
      {"index_copy_", along + ", source:slab", "method", kFilled | kScatters},
      {"index_add_", along + ", source:slab" + kAlpha, "method", kAdds, kSum},
      {"index_put_", self + ", index indices:position_lists, values:assigned_tensor, accumulate:flag?", kBoth, kRank1 | kFilled | kReduces | kScatters, kSum},
      {"scatter_.value", scatter + ", value:fill", "method", kFilled},
      {"scatter_.src", scatter + ", src:like_positions", "method", kFilled | kScatters},
      {"scatter_.value_reduce", scatter + ", value:scalar, *, reduce:{add}", "method", kAdds, kSum},
      {"scatter_add_", scatter + ", src:like_positions", "method", kAdds, kSum},
      {"scatter_reduce_.two", scatter + ", src:like_positions, reduce:{sum|amax|amin}, *, include_self:flag?", "method", kAdds, kSum},
      {"put_", self + ", index index:flat_positions, source:like_positions, accumulate:flag?", "method", kFilled | kReduces | kScatters, kSum},
  };
  // clang-format on
}

std::vector<OpRow> OutRows() {
  const std::string out = ", *, overwrite out:out";
  const std::string binary = "self:any, other:source";
  // clang-format off
  return {
      {"add.out", binary + kAlpha + out, "function", kPointwise, kSum},
      {"sub.out", binary + kAlpha + out, "function", kPointwise | kNumbers, kSum},
      {"mul.out", binary + out, "function", kPointwise, kProduct},
      {"neg.out", "self:any" + out, "function", kPointwise | kNumbers, kSum},
      {"abs.out", "self:any" + out, "function", kPointwise | kNumbers, kSum},
      {"maximum.out", binary + out, "function", kPointwise, kCompares},
      {"gt.Tensor_out", binary + out, "function", kPointwise, kCompares},
      {"clamp.out", "self:any, min:bound, max:upper_bound?" + out, "function", kPointwise | kNumbers, kCompares},
      {"cat.out", "tensors:joinable, dim:join_dim" + out, "function", kRank1},
      {"index_select.out", "self:any, dim:dim, index index:positions" + out, "function", kFilled},
      {"cumsum.out", "self:any, dim:dim, *, dtype:own_dtype?" + out, "function", kReduces | kNumbers, kSum},
      {"sum.IntList_out", "self:any, dim:dims, keepdim:flag?, *, dtype:own_dtype?" + out, "function", kReduces | kNumbers, kSum},
      {"mm.out", "self:any, mat2:matrix_factor" + out, "function", kMatrix | kNumbers | kReduces, kProduct},
      {"zeros.out", "size:shape" + out, "function"},
      {"full.out", "size:shape, fill_value:fill" + out, "function"},
      {"eye.m_out", "n:size, m:size" + out, "function"},
  };
  // clang-format on
}

std::vector<OpRow> ForeachRows() {
  const std::string self = "update self:several";
  // clang-format off
  return {
      {"_foreach_add_.Scalar", self + ", scalar:scalar", "function", kNumbers, kSum},
      {"_foreach_add_.List", self + ", other:matching" + kAlpha, "function", kNumbers, kSum},
      {"_foreach_sub_.ScalarList", self + ", scalars:scalars", "function", kNumbers, kSum},
      {"_foreach_mul_.Scalar", self + ", scalar:scalar", "function", kNumbers, kProduct},
      {"_foreach_mul_.List", self + ", other:matching", "function", kNumbers, kProduct},
      {"_foreach_neg_", self, "function", kNumbers, kSum},
      {"_foreach_abs_", self, "function", kNumbers, kSum},
      {"_foreach_clamp_min_.Scalar", self + ", scalar:scalar", "function", kNumbers, kCompares},
      {"_foreach_maximum_.List", self + ", other:matching", "function", kNumbers, kCompares},
      {"_foreach_zero_", "overwrite self:several", "function"},
      {"_foreach_copy_", "overwrite self:several, src:matching_casts, non_blocking:flag?", "function"},
  };
  // clang-format on
}

}  // namespace xf
