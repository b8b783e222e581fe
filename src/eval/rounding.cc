#include "src/eval/rounding.h"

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
  if (args.Has("attn_mask") || args.Number("dropout_p", 0) != 0)
    return kUnknown;
  const at::Tensor key = args.Wide("key");
  const auto width = static_cast<double>(key.size(-1));
  const double logit = width * args.Size("query") * args.Size("key") *
                       std::abs(args.Number("scale", 1 / std::sqrt(width)));
  return 8 * kRoundoff * args.Size("value") *
         (logit + static_cast<double>(key.size(-2)) + 2);
}

}  // namespace

double LayerError(const Statement& statement, const Environment& environment) {
  const Operands args(statement, environment);
  if (environment.modes.autocast || args.Number("eps", 0) < 0) return kUnknown;
  if (args.Has("query")) return AttentionError(args);
  if (args.Has("running_mean")) return BatchNormError(statement, args);
  const List* shape = statement.Arg("normalized_shape").As<List>();
  if (shape == nullptr) return kUnknown;
  return NormalisationError(args.Wide("input")
                                .unsqueeze(0)
                                .flatten(-std::ssize(*shape))
                                .flatten(0, -2),
                            args);
}

double PropagatedError(const Op& op, std::span<const Spread> operands) {
  double error = 0;
  double size = 0;
  for (const Spread& operand : operands) {
    if (!operand.finite) return kUnknown;
    error = std::max(error, operand.error);
    size = std::max(size, operand.Size());
  }
  if (op.math == Math::kSum || op.math == Math::kProduct)
    return ErrorOf(op, operands);
  // These never move a result further than their operands have moved.
  const auto is = [&](const char* stem) { return op.name.starts_with(stem); };
  const bool is_continuous = op.math == Math::kMoves || is("relu") ||
                             is("clamp") || is("maximum") || is("minimum");
  return is_continuous ? error + (kRoundoff * size) : kUnknown;
}

bool IsTight(double error, double size) {
  return error <= 0x1p-15 * std::clamp(size, 1.0, 8.0);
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
