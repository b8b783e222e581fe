#include "src/eval/rounding.h"

#include <ATen/ops/arange.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "src/eval/elements.h"

namespace xf {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::infinity();

class Operands {
 public:
  Operands(const Statement& statement, const Environment& environment)
      : statement_(statement), environment_(environment) {}

  at::Tensor Wide(std::string_view name) const {
    return environment_.TensorOf(statement_.Arg(name))
        .detach()
        .cpu()
        .to(c10::kDouble);
  }
  bool Has(std::string_view name) const {
    return !statement_.Arg(name).Is<Absent>() &&
           !statement_.Arg(name).Equals(Word::kNone);
  }
  double Size(std::string_view name, double otherwise = 0) const {
    return Has(name) ? Wide(name).abs().max().item<double>() : otherwise;
  }
  double Number(std::string_view name, double otherwise) const {
    return Has(name) ? environment_.ScalarOf(statement_.Arg(name)).toDouble()
                     : otherwise;
  }

 private:
  const Statement& statement_;
  const Environment& environment_;
};

// Each row is normalised by its own statistics. Their sums are exact. The
// variance may be taken as E[x^2] - E[x]^2, which loses most where it is small.
double NormalisationError(const at::Tensor& rows, const Operands& args) {
  const auto size = rows.abs().max().item<double>();
  const auto variance = rows.var(1, /*unbiased=*/false).min().item<double>();
  const double scaled = args.Size("weight", 1) * std::sqrt(rows.size(1));
  return 4 * kRoundoff *
         ((scaled * (2 + (size * size / variance))) + args.Size("bias"));
}

double BatchNormError(const Statement& statement, const Operands& args) {
  const double size = args.Size("input");
  if (statement.op->params[1].Writes()) {
    const double statistics = (2 * size * size) + args.Size("running_mean") +
                              args.Size("running_var");
    return std::max(4 * kRoundoff * statistics,
                    NormalisationError(
                        args.Wide("input").transpose(0, 1).flatten(1), args));
  }
  const double deviation =
      std::sqrt(args.Wide("running_var").min().item<double>());
  return 8 * kRoundoff *
         ((args.Size("weight", 1) * (size + args.Size("running_mean")) /
           deviation) +
          args.Size("bias"));
}

// The error of a logit is a relative error of its weight.
double AttentionError(const Operands& args) {
  // A query that sees no key has no softmax.
  if (args.Number("dropout_p", 0) != 0 ||
      (args.Has("attn_mask") &&
       !args.Wide("attn_mask").any(-1).all().item<bool>()))
    return kUnknown;
  const at::Tensor key = args.Wide("key");
  // The CPU's kernel does not check this, and reads past the end.
  if (key.size(-2) != args.Wide("value").size(-2)) return kUnknown;
  const auto width = static_cast<double>(key.size(-1));
  const double logit = width * args.Size("query") * args.Size("key") *
                       std::abs(args.Number("scale", 1 / std::sqrt(width)));
  return 8 * kRoundoff * args.Size("value") *
         (logit + args.Size("attn_mask") + static_cast<double>(key.size(-2)) +
          2);
}

double Roundoff(DType dtype) { return std::ldexp(1, -Traits(dtype).digits); }

// It is infinite if an element is not finite.
double Largest(const at::Tensor& tensor) {
  const double size =
      tensor.numel() == 0 ? 0 : tensor.abs().max().item<double>();
  return std::isnan(size) ? kUnknown : size;
}

}  // namespace

Float64Reference::Float64Reference(Statement statement, Environment environment,
                                   const std::map<Var, double>& errors) {
  if (const int dtype = statement.op->FindParam("dtype"); dtype >= 0)
    statement.args[dtype] = Absent();
  std::map<Var, at::Tensor> wide;
  for (const auto& [var, error] : errors) {
    wide[var] = environment[var].detach().cpu().to(c10::kDouble);
    size_ = std::max(size_, Largest(wide[var]));
    if (statement.op->Has(kReduces))
      terms_ += static_cast<double>(wide[var].numel());
  }
  const auto evaluate = [&](Var moved, const at::Tensor& by) {
    for (const auto& [var, tensor] : wide)
      environment.Bind(var, var == moved ? tensor.add(by) : tensor.clone());
    return Invoke(statement, environment);
  };
  exact_ = evaluate({}, {});
  for (const auto& [var, error] : errors) {
    if (error == 0) continue;
    // Errors of one sign move a mean most, and alternating ones a softmax.
    const at::Tensor even = wide[var].new_full({}, error);
    const at::Tensor signs = at::arange(wide[var].numel())
                                 .view(wide[var].sizes())
                                 .remainder(2)
                                 .mul(2)
                                 .sub(1);
    for (const at::Tensor& by : {even, even.neg(), even.mul(signs)})
      drift_ += Largest(evaluate(var, by).sub(exact_));
  }
}

double Float64Reference::ErrorOf(const at::Tensor& result) const {
  const double distance =
      Largest(result.detach().cpu().to(c10::kDouble).sub(exact_));
  const double rounding = Roundoff(FromScalarType(result.scalar_type())) *
                          std::max(size_, Largest(exact_));
  return drift_ + ((8 + (terms_ / 8)) * std::max(distance, rounding));
}

double LayerError(const Statement& statement, const Environment& environment) {
  const Operands args(statement, environment);
  if (environment.modes.autocast || args.Number("eps", 0) < 0) return kUnknown;
  if (args.Has("query")) return AttentionError(args);
  if (args.Has("running_mean")) return BatchNormError(statement, args);
  const List* shape = statement.Arg("normalized_shape").As<List>();
  if (shape == nullptr) return kUnknown;
  if (args.Wide("input").numel() == 0) return 0;
  return NormalisationError(args.Wide("input")
                                .unsqueeze(0)
                                .flatten(-std::ssize(*shape))
                                .flatten(0, -2),
                            args);
}

double PropagatedError(const Op& op, std::span<const Spread> operands) {
  double error = 0;
  double size = 0;  // Only a float64 rounds when it is moved to a float32.
  for (const Spread& operand : operands) {
    if (!operand.finite) return kUnknown;
    error = std::max(error, operand.error);
    if (operand.dtype == DType::kFloat64) size = std::max(size, operand.Size());
  }
  if (op.math == Math::kSum || op.math == Math::kProduct)
    return ErrorOf(op, operands);
  // These never move a result further than their operands have moved.
  const auto is = [&](const char* stem) { return op.name.starts_with(stem); };
  const bool is_continuous = op.math == Math::kMoves || is("relu") ||
                             is("clamp") || is("maximum") || is("minimum");
  return is_continuous ? error + (kRoundoff * size) : kUnknown;
}

bool IsTight(double error, double size, DType dtype) {
  return error <= (Traits(dtype).bytes == 2
                       ? 64 * Roundoff(dtype)
                       : 0x1p-15 * std::clamp(size, 1.0, 8.0));
}

bool RoundsAlike(const at::Tensor& tensor, double error, DType dtype) {
  if (!IsFloat(dtype) || Traits(dtype).bytes != 2) return false;
  // Our own values are off as well, so the bound counts twice.
  const at::Tensor values = tensor.detach().cpu().to(c10::kDouble);
  const at::Tensor lowest = values.sub(2 * error).to(ToScalarType(dtype));
  return lowest.equal(values.add(2 * error).to(ToScalarType(dtype))) &&
         lowest.abs()
             .ge(0x1p-14)
             .logical_and(lowest.isfinite())
             .all()
             .item<bool>();
}

}  // namespace xf
