// Functional ops, which carry values from one alias to the next.

#include "src/program/op_row.h"

namespace xf {

std::vector<OpRow> ComputeRows() {
  using enum Math;
  const std::string self = "self:any";
  const std::string tensor = self + ", other:peer";
  const std::string scalar = self + ", other:scalar";
  const std::string over = self + ", dim:dims, keepdim:flag?";
  const std::string widen = ", *, dtype:wide_dtype?";
  const auto with = [](const std::string& symbol) {
    return "operator={self} " + symbol + " {other}; method; function";
  };
  const std::string positive = "self:positive";
  const auto activation = [](const std::string& name) {
    return "function=torch.nn.functional." + name + "({*})";
  };
  // clang-format off
  return {
      {"add.Scalar", scalar + kAlpha, with("+"), 0, kSum},
      {"add.Tensor", tensor + kAlpha, with("+"), 0, kSum},
      {"sub.Scalar", scalar + kAlpha, with("-"), kNumbers, kSum},
      {"sub.Tensor", tensor + kAlpha, with("-"), kNumbers, kSum},
      {"rsub.Scalar", scalar + kAlpha, "operator={other} - {self}; function", kNumbers, kSum},
      {"mul.Scalar", scalar, with("*") + "; reflected={other} * {self}", 0, kProduct},
      {"mul.Tensor", tensor, with("*"), 0, kProduct},
      {"div.Scalar", self + ", other:{2|-2|4|0.5|1}", with("/"), 0, kQuotient},
      {"div.Tensor_mode", self + ", other:divisors, *, rounding_mode:{floor|trunc}", kBoth, kNumbers, kRemainder},
      {"remainder.Scalar", self + ", other:divisor", with("%"), kNumbers, kRemainder},
      {"pow.Tensor_Scalar", self + ", meta exponent:{2|0|1|3}", "operator={self} ** {exponent}; method", kNumbers, kPower},
      {"neg", self, "operator=-{self}; method; function", kNumbers, kSum},
      {"abs", self, kBoth, kNumbers, kSum},
      {"relu", self, kBoth, kNumbers, kCompares},
      {"floor", self, kBoth, kNumbers, kCompares},
      {"clamp", self + ", min:bound, max:upper_bound?", kBoth, kNumbers, kCompares},
      {"maximum", tensor, kBoth, 0, kCompares},
      {"minimum", tensor, kBoth, 0, kCompares},
      {"gt.Scalar", scalar, with(">"), 0, kCompares},
      {"le.Tensor", tensor, with("<="), 0, kCompares},
      {"eq.Tensor", tensor, with("=="), 0, kCompares},
      {"logical_not", self, kBoth, 0, kCompares},
      {"bitwise_and.Tensor", self + ", other:typed_source", with("&"), kBits, kCompares},
      {"where.self", "index condition:any, self:peer, other:source, /", "function", kBools},
      {"masked_fill.Scalar", self + ", index mask:mask, value:fill", kBoth},
      {"sum", self + widen, kBoth, kReduces, kSum},
      {"sum.dim_IntList", over + widen, kBoth, kReduces, kSum},
      {"amax", over, kBoth, kFilled, kCompares},
      {"any.dim", self + ", dim:dim, keepdim:flag?", kBoth, 0, kCompares},
      {"cumsum", self + ", dim:dim" + widen, kBoth, kReduces, kSum},
      {"matmul", self + ", other:matrix_factor", with("@"), kRank1 | kNumbers | kReduces, kProduct},
      {"cat", "tensors:joinable, dim:join_dim", "function", kRank1},
      {"stack", "tensors:stackable, dim:new_dim?", "function"},
      {"flip", self + ", dims:dims", kBoth},
      {"roll", self + ", shifts:shift, dims:one_dim?", kBoth, kRank1},
      {"repeat", self + ", repeats:repeats", "method; star={self}.repeat({repeats.star})"},
      {"tril", self + ", meta diagonal:offset?", kBoth, kRank2},
      {"index_select", self + ", dim:dim, index index:positions", kBoth, kFilled},
      {"gather", self + ", dim:dim, index index:scatter_positions, *, sparse_grad:{false}?", kBoth, kFilled},
      {"slice_scatter", self + ", src:slice_of, dim:slice_dim, start:slice_start, end:slice_end, step:slice_step", kBoth, kRank1 | kFilled},
      {"exp", self, kBoth, 0, kRounds},
      {"log", positive, kBoth, 0, kRounds},
      {"sqrt", positive, kBoth, 0, kRounds},
      {"rsqrt", positive, kBoth, 0, kRounds},
      {"reciprocal", positive, kBoth, 0, kRounds},
      {"div.Tensor", self + ", other:positive", with("/"), 0, kRounds},
      {"true_divide.Scalar", self + ", other:{3|-7|0.3}", with("/"), 0, kRounds},
      {"sigmoid", self, kBoth, 0, kRounds},
      {"tanh", self, kBoth, 0, kRounds},
      {"gelu", self + ", *, approximate:{tanh}?", activation("gelu"), kFloats, kRounds},
      {"silu", self, activation("silu"), kFloats, kRounds},
      {"softplus", self + ", beta:{2|0.5}?, threshold:{20}?", activation("softplus"), kFloats, kRounds},
      {"softmax.int", self + ", dim:dim, dtype:wide_dtype?", kBoth, kFloats | kReduces, kRounds},
      {"log_softmax.int", self + ", dim:dim, dtype:wide_dtype?", kBoth, kFloats | kReduces, kRounds},
      {"mean.dim", over + widen, kBoth, kFloats | kFilled | kReduces, kRounds},
      {"dropout", "input:any, p:{0.5|0.75|0.0|1.0}, train:flag", "functional=torch.nn.functional.dropout({input}, {p}, {train}); function", kFloats, kDraws},
      {"bernoulli.p", "meta self:any, p:{0.5|0.25|1.0}" + std::string(kGenerator), kBoth, kFloats, kDraws},
      {"double_gradient", self, "custom=DoubleGradient.apply({self})", kPythonOnly | kFloats | kOfGradients},
  };
  // clang-format on
}

}  // namespace xf
