#include "src/eval/exactness.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "src/base/text.h"

namespace xf {
namespace {

constexpr double kTameSize = 4096;
constexpr double kTameGrain = 1.0 / 64;

// Every intermediate value is a multiple of `grain` no larger than `size`.
struct Bound {
  double size = 1;
  double grain = 1;

  void Multiply(const Spread& factor) {
    size *= std::max(1.0, factor.Size());
    grain *= factor.grain;
  }

  bool FitsIn(DType dtype) const {
    const DTypeTraits& traits = Traits(dtype);
    if (traits.kind == NumberKind::kBool) return true;
    if (traits.kind == NumberKind::kInteger) return size <= traits.highest;
    return size / grain <= std::ldexp(1, traits.digits) && grain >= 0x1p-14;
  }
};

Spread Widest(std::span<const Spread> spreads) {
  Spread widest;
  for (const Spread& each : spreads) {
    widest.highest = std::max(widest.highest, each.Size());
    widest.grain = std::min(widest.grain, each.grain);
  }
  return widest;
}

// Holds whatever the order of evaluation, and with or without fused
// multiply-add.
Bound BoundOf(const Op& op, std::span<const Spread> operands, double exponent) {
  double terms = 1;
  for (const Spread& operand : operands) {
    if (op.Has(kReduces))
      terms = std::max(terms, static_cast<double>(operand.count));
  }
  Bound bound;
  if (op.math == Math::kSum) {
    // The last operand may be a scale, as alpha is, or one more term.
    bound.size = 0;
    for (const Spread& operand : operands) {
      bound.size += operand.Size();
      bound.grain = std::min(bound.grain, operand.grain);
    }
    if (operands.size() > 2 && !operands.back().dtype)
      bound.Multiply(operands.back());
    bound.size = (bound.size * terms) + 1;
  } else if (op.math == Math::kPower) {
    const double degree = op.Has(kReduces) ? terms : exponent;
    bound = {std::pow(std::max(1.0, operands[0].Size()), degree),
             std::pow(operands[0].grain, degree)};
  } else if (op.math == Math::kQuotient || op.math == Math::kRemainder) {
    bound = {operands[0].Size() / operands.back().smallest, operands[0].grain};
    bound.size =
        std::max(bound.size, operands[0].Size()) + operands.back().Size();
    bound.grain *=
        operands.back().grain /
        std::bit_ceil(static_cast<uint64_t>(std::ceil(operands.back().Size())));
  } else if (op.math == Math::kProduct) {
    for (const Spread& operand : operands) bound.Multiply(operand);
    if (operands.size() > 2 || op.Has(kReduces)) bound.size *= terms + 2;
    // Each part of a complex product has twice the terms for each factor.
    for (const Spread& operand : operands)
      bound.size *= operand.kind == NumberKind::kComplex ? 2 : 1;
  } else if (op.math == Math::kAffine) {
    // A recurrent cell has two inputs. The first one's count is the fan-in.
    const size_t inputs = operands.size() > 3 ? 2 : 1;
    const Spread weights = Widest(operands.subspan(inputs));
    bound.Multiply(Widest(operands.first(inputs)));
    bound.size = (bound.size * static_cast<double>(operands[0].count)) +
                 static_cast<double>(inputs);
    bound.Multiply(weights);
  }
  return bound;
}

bool Represents(const Spread& spread, DType dtype) {
  return spread.digits <= Traits(dtype).digits && CastsSafely(spread, dtype);
}

}  // namespace

Spread SpreadOf(std::span<const double> values, NumberKind kind,
                std::optional<DType> dtype) {
  Spread spread{.kind = kind, .dtype = dtype, .count = values.size()};
  spread.smallest = values.empty() ? 1 : std::abs(values[0]);
  int finest = 0;
  for (const double value : values) {
    spread.smallest = std::min(spread.smallest, std::abs(value));
    spread.finite = spread.finite && std::isfinite(value);
    if (value == 0 || !std::isfinite(value)) continue;
    spread.lowest = std::min(spread.lowest, value);
    spread.highest = std::max(spread.highest, value);
    const auto bits = std::bit_cast<uint64_t>(value);
    const int digits = 53 - std::countr_zero(bits | (uint64_t{1} << 52));
    const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
    spread.digits = std::max(spread.digits, digits);
    if (digits > Traits(DType::kFloat32).digits) {
      const auto narrow = std::bit_cast<uint32_t>(static_cast<float>(value));
      spread.rounds_twice |= (narrow & 0xFFF) == 0;
    }
    finest = std::min(finest, exponent - digits + 1);
  }
  spread.grain = std::ldexp(1, finest);
  return spread;
}

bool CastsSafely(const Spread& spread, DType dtype) {
  const DTypeTraits& traits = Traits(dtype);
  if (spread.dtype == dtype || traits.kind == NumberKind::kBool) return true;
  if (traits.kind == NumberKind::kInteger) {
    return spread.finite && spread.lowest >= traits.lowest &&
           spread.highest <= traits.highest;
  }
  if (spread.Size() > traits.highest || spread.grain < 0x1p-100) return false;
  // The 8-bit floats run out of small numbers sooner, and one has no infinity.
  if (traits.bytes == 1 && (!spread.finite || spread.grain < 0x1p-6))
    return false;
  // Backends round to the narrow types in one step or in two, which can differ.
  if (traits.bytes <= 2 && spread.rounds_twice) return false;
  // An int64 beyond 2^53 was already rounded on its way into the spread.
  return spread.kind == NumberKind::kFloat || spread.Size() < 0x1p53;
}

bool IsTame(const Spread& spread) {
  return spread.finite && spread.Size() <= kTameSize &&
         spread.grain >= kTameGrain;
}

double ErrorOf(const Op& op, std::span<const Spread> operands) {
  std::vector<Spread> padded(operands.begin(), operands.end());
  double relative = 0;
  size_t terms = 1;
  for (Spread& operand : padded) {
    operand.highest = std::max(1.0, operand.Size());
    relative += operand.error / operand.highest;
    if (op.Has(kReduces)) terms = std::max(terms, operand.count);
  }
  const double roundings = static_cast<double>(terms + operands.size());
  return BoundOf(op, padded, 0).size * (relative + (roundings * kRoundoff));
}

bool ComputesExactly(const Op& op, std::span<const Spread> operands,
                     std::optional<DType> stated, double exponent) {
  // Complex magnitudes, powers and quotients go through roots and logarithms.
  if (std::ranges::count(operands, NumberKind::kComplex, &Spread::kind) > 0 &&
      ((op.math >= Math::kPower && op.math <= Math::kRemainder) ||
       Contains(op.name, "abs")))
    return false;
  // Which ops compute on float8 depends on how they are called.
  const auto is_float8 = [](const Spread& each) {
    return each.dtype >= DType::kFloat8E4M3;
  };
  if (std::ranges::any_of(operands, is_float8)) return false;
  if (operands.empty() || !std::ranges::all_of(operands, IsTame)) return false;
  // Backends multiply up to the cube, and call an inexact pow() beyond it.
  if (exponent < 0 || exponent > 3 || exponent != std::trunc(exponent))
    return false;
  if (op.math == Math::kQuotient || op.math == Math::kRemainder) {
    const Spread& divisor = operands.back();
    if (divisor.smallest == 0) return false;
    if (op.math == Math::kQuotient && divisor.digits > 1) return false;
  }
  const Bound bound = BoundOf(op, operands, exponent);
  // Rather than repeat PyTorch's promotion rules, ask that the computation be
  // exact in every dtype that they could choose.
  const auto exact_in = [&](DType dtype, bool converts_all) {
    return bound.FitsIn(dtype) &&
           std::ranges::all_of(operands, [&](const Spread& each) {
             return (!converts_all && each.kind > KindOf(dtype)) ||
                    Represents(each, dtype);
           });
  };
  return exact_in(DType::kFloat32, false) &&
         (!stated || exact_in(*stated, true)) &&
         std::ranges::all_of(operands, [&](const Spread& operand) {
           return !operand.dtype || exact_in(*operand.dtype, false);
         });
}

}  // namespace xf
