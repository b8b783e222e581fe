// Recipes for sizes and strides.

#include <algorithm>
#include <numeric>

#include "src/generate/draft.h"
#include "src/generate/sources.h"

namespace xf {
namespace {

Value Shape(const Draft& d) {
  if (d.Wants(Feature::kDataValues, weights::kFromData)) {
    const Value count = d.CheckedItem(d.random.Between(0, 2), 4);
    return count.Is<Absent>() ? count : List{count};
  }
  const std::optional<Var> model =
      d.builder.Pick([](const TensorInfo&) { return true; });
  if (!model || d.random.Chance(weights::kNewShape))
    return ToList(DrawShape(d.builder.swarm(), d.random));
  const bool symbolic = d.builder.swarm().Has(Feature::kDynamic) ||
                        d.Wants(Feature::kProperties, weights::kProperty);
  List sizes = ToList(d.builder.Info(*model).sizes);
  if (!symbolic) return sizes;
  if (sizes.empty() || d.random.Chance(weights::kWholeShape))
    return Property{*model, Property::What::kShape};
  const size_t dim = d.random.Below(sizes.size());
  sizes[dim] = Property{*model, Property::What::kSize, static_cast<int>(dim)};
  return sizes;
}

// Sizes whose product is `count`.
Dims Factorise(const Draft& d, int64_t count, int64_t parts) {
  Dims sizes(parts, 1);
  if (count == 0) sizes[d.random.Below(parts)] = 0;
  for (int64_t prime = 2; count > 1;) {
    if (count % prime != 0) {
      ++prime;
      continue;
    }
    sizes[d.random.Below(parts)] *= prime;
    count /= prime;
  }
  return sizes;
}

Value Factors(const Draft& d, int64_t count, int64_t fewest) {
  if (count == 1 && fewest == 1 && d.random.Chance(weights::kScalarShape))
    return List();
  Dims sizes = Factorise(d, count, d.random.Between(fewest, 3));
  const bool infer = d.builder.swarm().Has(Feature::kDynamic) ||
                     d.random.Chance(weights::kInferredSize);
  if (infer && count > 0) sizes[d.random.Below(sizes.size())] = -1;
  return ToList(sizes);
}

Value Expansion(const Draft& d) {
  Dims sizes = d.Self().sizes;
  for (int64_t& size : sizes) {
    if (size == 1) {
      size = d.random.Between(1, 3);
    } else if (d.random.Chance(weights::kInferredSize)) {
      size = -1;
    }
  }
  if (sizes.size() < 5 && d.random.Chance(weights::kExpandNewDim))
    sizes.insert(sizes.begin(), d.random.Between(1, 3));
  return ToList(sizes);
}

Value Partition(const Draft& d) {
  const Dims sizes = d.Self().sizes;
  if (sizes.empty()) return {};
  const bool free = d.op().params.back().recipe == "partition_dim";
  int64_t left = free ? d.random.Pick(sizes) : sizes[0];
  Dims parts;
  do {
    left -=
        parts.emplace_back(d.random.Between(std::min<int64_t>(left, 1), left));
  } while (left > 0);
  return ToList(parts);
}

Value PartitionDim(const Draft& d) {
  const Dims parts = d.Integers("split_sizes");
  const Dims sizes = d.Self().sizes;
  const auto found =
      std::ranges::find(sizes, std::reduce(parts.begin(), parts.end()));
  return d.EitherWay(found - sizes.begin(), std::ssize(sizes));
}

Value InnerSize(const Draft& d) {
  const int64_t count = d.random.Between(1, d.Self().count);
  return ToList(Factorise(d, count, d.random.Between(1, 2)));
}

Value InnerStrides(const Draft& d) {
  const Dims sizes = d.Integers("size");
  const bool roomy = 2 * Count(sizes) <= d.Self().count;
  return ToList(roomy || d.random.Chance(weights::kInnerOddStrides)
                    ? DrawStrides(sizes, d.random)
                    : ContiguousStrides(sizes));
}

Value Repeats(const Draft& d) {
  Dims repeats(std::max<int64_t>(1, d.Self().rank() + d.random.Between(0, 1)),
               1);
  repeats[d.random.Below(repeats.size())] = 2;
  return ToList(repeats);
}

}  // namespace

std::span<const NamedRecipe> ShapeRecipes() {
  using D = const Draft&;
  static constexpr auto kRecipes = std::to_array<NamedRecipe>({
      {"shape", Shape},
      {"size",
       [](D d) -> Value {
         return DrawShape(d.builder.swarm(), d.random, 1, 1)[0];
       }},
      {"strides",
       [](D d) -> Value {
         return ToList(DrawStrides(d.Integers("size"), d.random));
       }},
      {"reshape", [](D d) { return Factors(d, d.Self().count, 1); }},
      {"factors", [](D d) { return Factors(d, d.Extent(), 2); }},
      {"expansion", Expansion},
      {"partition", Partition},
      {"partition_dim", PartitionDim},
      {"cuts",
       [](D d) -> Value {
         Dims cuts = {d.random.Between(1, 2)};
         if (d.random.Chance(weights::kSecondCut))
           cuts.push_back(cuts[0] + d.random.Between(0, 2));
         return ToList(cuts);
       }},
      {"smaller_shape", InnerSize},
      {"inner_size", InnerSize},
      {"inner_strides", InnerStrides},
      {"inner_offset",
       [](D d) -> Value { return d.Self().offset + d.random.Between(0, 1); }},
      {"repeats", Repeats},
  });
  return kRecipes;
}

}  // namespace xf
