#include "src/generate/sources.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "src/generate/data.h"

namespace xf {
namespace {

std::vector<double> DrawData(const Swarm& swarm, Random& random, DType dtype,
                             int64_t count) {
  // A prime period, so that rows and columns differ.
  std::vector<double> data = DrawDistinct(
      dtype, std::clamp<int64_t>(IsComplex(dtype) ? 2 * count : count, 1, 13),
      random);
  if (swarm.Has(Feature::kEdgeValues) && random.Chance(weights::kWideData)) {
    data[random.Below(data.size())] = DrawEdge(dtype, random);
  }
  if (swarm.Has(Feature::kRounding) && IsFloat(dtype) &&
      Traits(dtype).digits > 8 && random.Chance(weights::kFineData)) {
    // A narrower float rounds these up, down and to even.
    for (double& value : data) {
      const int place = random.OneOf({8, 11, 14});
      if (place + 4 < Traits(dtype).digits || place == 8)
        value += std::ldexp(random.Between(1, 7), -place);
    }
  }
  return data;
}

Role DrawRole(const Swarm& swarm, Random& random) {
  std::vector<Role> roles;
  if (swarm.Has(Feature::kBuffers)) roles.push_back(Role::kBuffer);
  if (swarm.Has(Feature::kTransients)) roles.push_back(Role::kTransient);
  if (swarm.Has(Feature::kParameters)) roles.push_back(Role::kParameter);
  if (swarm.Has(Feature::kAttributes)) roles.push_back(Role::kAttribute);
  return !roles.empty() && random.Chance(weights::kState) ? random.Pick(roles)
                                                          : Role::kInput;
}

}  // namespace

Dims DrawShape(const Swarm& swarm, Random& random, int lowest, int highest) {
  const size_t rank =
      swarm.Has(Feature::kMemoryFormats) && random.Chance(weights::kImages)
          ? 4
          : random.Weighted(swarm.Has(Feature::kHighRank) ? weights::kHighRank
                                                          : weights::kRank);
  Dims sizes(std::clamp(static_cast<int>(rank), lowest, highest));
  for (int64_t& size : sizes)
    size = static_cast<int64_t>(random.Weighted(weights::kSize));
  if (sizes.size() > 1 && random.Chance(weights::kEqualSizes))
    sizes.back() = sizes[sizes.size() - 2];
  while (Count(sizes) > weights::kMostElements)
    --*std::ranges::max_element(sizes);
  if (!sizes.empty() && swarm.Has(Feature::kEmpty) &&
      random.Chance(weights::kEmptyDimension)) {
    sizes[random.Below(sizes.size())] = 0;
  }
  return sizes;
}

double DrawSmall(DType dtype, Random& random) {
  if (dtype == DType::kBool) return static_cast<double>(random.Below(2));
  if (!IsWhole(dtype) && random.Chance(weights::kFraction)) {
    return static_cast<double>(random.Between(-14, 14)) / 4;
  }
  return static_cast<double>(
      random.Between(Traits(dtype).lowest == 0 ? 0 : -4, 7));
}

double DrawEdge(DType dtype, Random& random) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const DTypeTraits& traits = Traits(dtype);
  if (dtype == DType::kInt64)
    return random.OneOf({0x1p40 + 3, -0x1p40 - 3, 0x1p31, 0x1p24 + 1});
  if (dtype == DType::kUInt64) return random.OneOf({0x1p40 + 3, 0x1p32});
  if (IsWhole(dtype)) return random.OneOf({traits.lowest, traits.highest});
  const double fine =
      dtype == DType::kFloat64 ? 0.1 : 1 + std::ldexp(1, 1 - traits.digits);
  const double wide = std::ldexp(1, traits.digits) - 1;
  // Their infinities and NaNs follow rules of their own.
  if (IsComplex(dtype) || traits.bytes == 1) return random.OneOf({fine, wide});
  return random.OneOf({fine, fine, wide, traits.lowest, -kInfinity, kInfinity,
                       std::numeric_limits<double>::quiet_NaN()});
}

Dims DrawStrides(const Dims& sizes, Random& random) {
  std::vector<size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  random.Shuffle(order);
  if (sizes.size() == 4 && random.Chance(weights::kChannelsLast))
    order = {1, 3, 2, 0};
  Dims strides(sizes.size());
  int64_t stride = 1;
  for (const size_t dim : order) {
    if (random.Chance(weights::kGap) && stride < weights::kMostElements)
      ++stride;
    strides[dim] = random.Chance(weights::kZeroStride) ? 0 : stride;
    stride *= std::max<int64_t>(sizes[dim], 1);
  }
  return strides;
}

Passing DrawPassing(const Swarm& swarm, Random& random) {
  return swarm.Has(Feature::kArguments) &&
                 random.Chance(weights::kPassedOtherwise)
             ? random.OneOf(
                   {Passing::kInDict, Passing::kInList, Passing::kKeyword})
             : Passing::kPositional;
}

Source DrawSource(const Swarm& swarm, Random& random, DType dtype, Dims sizes) {
  Source source{.role = DrawRole(swarm, random),
                .dtype = dtype,
                .sizes = std::move(sizes)};
  if (swarm.Has(Feature::kStrides) && random.Chance(weights::kOddStrides)) {
    source.strides = DrawStrides(source.sizes, random);
    if (random.Chance(weights::kOffset)) source.offset = random.Between(1, 3);
  }
  const int64_t count = Count(source.sizes);
  source.data = DrawData(swarm, random, dtype, count);
  if (!source.IsState()) {
    source.next = DrawData(swarm, random, dtype, count);
    source.passing = DrawPassing(swarm, random);
    if (swarm.Has(Feature::kNewLayouts) && random.Chance(weights::kNextStrides))
      source.next_strides = DrawStrides(source.sizes, random);
  }
  source.nested = source.IsState() && swarm.Has(Feature::kSubmodules) &&
                  random.Chance(weights::kNested);
  return source;
}

void DrawGrad(Source& source, const Swarm& swarm, Random& random) {
  source.grad |= swarm.Has(Feature::kGradients) && source.CanTakeGrad() &&
                 random.Chance(weights::kGradInput);
}

Source DrawSharer(const Source& owner, const Swarm& swarm, Random& random) {
  Source sharer = owner;
  sharer.base = owner.var;
  sharer.data.clear();
  sharer.next.clear();
  sharer.next_strides.clear();
  sharer.apart = !owner.IsState() && swarm.Has(Feature::kNewLayouts);
  if (random.Chance(weights::kSharerHasOwnShape))
    sharer.sizes = DrawShape(swarm, random);
  sharer.strides = random.Chance(weights::kSharerIsContiguous)
                       ? Dims()
                       : DrawStrides(sharer.sizes, random);
  sharer.offset = random.Between(0, 2);
  return sharer;
}

}  // namespace xf
