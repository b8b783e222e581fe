#include "src/generate/data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "src/eval/evaluate.h"
#include "src/eval/exactness.h"

namespace xf {
namespace {

// Each is lost in a type that holds all those after it. Some round up there,
// and some are ties. The last few are small enough to pass through arithmetic.
constexpr auto kWide =
    std::to_array<double>({0x1p40 + 3, 0.1, 0x1p24 + 1, 2 - 0x1p-23, 0x1.02p17,
                           65539, 2051, 1 + 0x1p-10, 2049, 259, 200, 45, 19});
constexpr size_t kWideAtOnce = 3;

std::vector<double> WideValuesOf(DType dtype, bool non_finite) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const DTypeTraits& traits = Traits(dtype);
  std::vector<double> values;
  if (non_finite && IsFloat(dtype) && traits.bytes > 1)
    values = {std::numeric_limits<double>::quiet_NaN(), kInfinity, -kInfinity};
  for (const double value : kWide) {
    const Spread spread = SpreadOf(std::span(&value, 1), KindOf(dtype), dtype);
    if (value <= traits.highest && spread.digits <= traits.digits &&
        (!IsWhole(dtype) || spread.grain == 1))
      values.push_back(traits.lowest < 0 && values.size() % 2 == 1 ? -value
                                                                   : value);
  }
  return values;
}

// Its values are positions, sizes or counts.
bool IsAddress(const Program& program, Var source) {
  bool found = false;
  for (const Statement& statement : program.statements) {
    for (size_t i = 0; i < statement.args.size(); ++i) {
      const bool indexes = statement.op->params[i].access == Access::kIndex;
      ForEachLeaf(statement.args[i], [&](const Value& leaf) {
        found = found || (indexes && leaf.Equals(source)) ||
                (leaf.ItemOf() != nullptr && *leaf.ItemOf() == source);
      });
    }
  }
  return found;
}

// Half of the elements stay, and so does zero.
void Plant(std::span<const double> wide, size_t start,
           std::vector<double>& data) {
  const size_t count = std::min(wide.size(), (data.size() + 1) / 2);
  for (size_t i = 0; i < count; ++i) {
    double& element = data[(start + (2 * i)) % data.size()];
    if (element != 0) element = wide[i];
  }
}

}  // namespace

std::vector<double> DrawDistinct(DType dtype, int64_t count, Random& random) {
  const bool is_signed = Traits(dtype).lowest < 0;
  std::vector<double> data;
  if (dtype == DType::kBool) {
    const size_t first = random.Below(2);
    for (int64_t i = 0; i < count; ++i)
      data.push_back(static_cast<double>(i < 2 ? first ^ i : random.Below(2)));
    return data;
  }
  // An 8-bit float holds only eight values between two powers of two.
  const double step = IsWhole(dtype) || Traits(dtype).bytes == 1
                          ? 1
                          : random.OneOf({0.25, 0.25, 0.5, 1.0});
  if (count >= 4) {
    data = step == 1 ? std::vector<double>{0, is_signed ? -3.0 : 3.0}
                     : std::vector<double>{0, -1.5, 2.5};
  }
  const int64_t choices = std::max<int64_t>(count, step == 1 ? 13 : 25);
  const int64_t lowest = is_signed ? -choices * 2 / 5 : 0;
  while (std::ssize(data) < count) {
    int64_t choice = random.Between(0, choices - 1);
    const auto value = [&] {
      return static_cast<double>(lowest + (choice % choices)) * step;
    };
    while (std::ranges::find(data, value()) != data.end()) ++choice;
    data.push_back(value());
  }
  random.Shuffle(data);
  return data;
}

void Widen(Program& program, Device device, Random& random, bool non_finite) {
  for (Source& source : program.sources) {
    if (source.base || source.dtype == DType::kBool ||
        IsAddress(program, source.var))
      continue;
    const Source plain = source;
    const std::vector<double> wide = WideValuesOf(source.dtype, non_finite);
    const size_t start = random.Below(source.data.size());
    for (size_t first = 0; first < wide.size(); ++first) {
      const auto values = std::span(wide).subspan(
          first, std::min(kWideAtOnce, wide.size() - first));
      Plant(values, start, source.data);
      Plant(values, start + 1, source.next);
      if (Evaluate(program, device).valid()) break;
      source = plain;
    }
  }
}

}  // namespace xf
