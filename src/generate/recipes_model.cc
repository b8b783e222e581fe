// Recipes for the operands of layers, assignments, custom ops and blocks.

#include <algorithm>

#include "src/generate/draft.h"
#include "src/generate/sources.h"

namespace xf {
namespace {

using Info = const TensorInfo&;

Value Weight(const Draft& d, const Dims& sizes) {
  return d.Exactly(d.Self().dtype, sizes);
}

int64_t SizeOf(const Draft& d, std::string_view name, int64_t dim) {
  return SizeAt(d.InfoOf(d.statement.Arg(name)), dim);
}

// A row of one element has no variance.
Value Batch(const Draft& d, int64_t rank) {
  Dims sizes(rank);
  for (int64_t& size : sizes) size = d.random.Between(1, 2);
  ++sizes.back();
  return d.Operand(
      [&](Info info) {
        return info.dtype == DType::kFloat32 && info.rank() == rank &&
               info.count > 0 && info.sizes.back() > 1;
      },
      DType::kFloat32, sizes);
}

Value Filters(const Draft& d) {
  Dims sizes = d.Self().sizes;
  // The batch dimension may be left out.
  if (sizes.size() == (d.op().name == "conv1d" ? 2 : 3))
    sizes.insert(sizes.begin(), 1);
  if (sizes.size() < 3) return {};
  sizes[0] = d.random.Between(1, 2);
  for (size_t i = 2; i < sizes.size(); ++i)
    sizes[i] = d.random.Between(1, std::min<int64_t>(sizes[i], 2));
  return Weight(d, sizes);
}

Value LastSizes(const Draft& d) {
  const Dims sizes = d.Self().sizes;
  if (sizes.empty()) return {};
  const int64_t count = d.random.OneOf<int64_t>({1, 1, 2, 3});
  return ToList(
      Dims(sizes.end() - std::min(count, std::ssize(sizes)), sizes.end()));
}

Value PerFeature(const Draft& d) {
  const List* shape = d.statement.Arg("normalized_shape").As<List>();
  const Dims sizes = d.Self().sizes;
  if (shape == nullptr || shape->size() > sizes.size()) return {};
  return Weight(d, Dims(sizes.end() - std::ssize(*shape), sizes.end()));
}

// Each query sees the first key, since a row without any has no softmax.
Value AttentionMask(const Draft& d) {
  Dims sizes = d.Self().sizes;
  if (sizes.size() < 2) return {};
  sizes.back() = SizeOf(d, "key", -2);
  sizes.erase(sizes.begin(),
              sizes.begin() + d.random.Between(0, std::ssize(sizes) - 2));
  if (d.random.Below(2) == 0) return Weight(d, sizes);
  Source mask{.dtype = DType::kBool,
              .sizes = sizes,
              .data = {1},
              .host = d.Self().host};
  for (int64_t key = 1; key < std::min<int64_t>(sizes.back(), 8); ++key)
    mask.data.push_back(static_cast<double>(d.random.Below(2)));
  return d.builder.AddSource(std::move(mask));
}

Value RunningStatistic(const Draft& d) {
  const TensorInfo self = d.Self();
  Source buffer{
      .role = Role::kBuffer, .sizes = {SizeAt(self, 1)}, .host = self.host};
  for (int i = 0; i < 3; ++i)
    buffer.data.push_back(d.random.OneOf({0.5, 1.0, 2.0, 4.0}));
  return d.builder.AddSource(std::move(buffer));
}

Value Slot(const Draft& d) {
  std::vector<Var> slots;
  for (const Source& source : d.builder.program().sources) {
    const bool in_container = source.passing == Passing::kInDict ||
                              source.passing == Passing::kInList;
    if (!source.number &&
        (in_container || (source.IsState() && source.role != Role::kParameter)))
      slots.push_back(source.var);
  }
  if (!slots.empty()) return d.random.Pick(slots);
  const DType dtype = d.AnyDType();
  Source source = DrawSource(d.builder.swarm(), d.random, dtype,
                             DrawShape(d.builder.swarm(), d.random));
  return d.builder.AddSource({.role = Role::kBuffer,
                              .dtype = dtype,
                              .sizes = source.sizes,
                              .data = source.data});
}

Value Successor(const Draft& d) {
  const TensorInfo old = d.Self();
  const Value& slot = d.statement.args[0];
  const auto other = [&] {
    return d.Operand(
        [&](Info info) {
          return info.identity != old.identity && info.dtype == old.dtype &&
                 info.sizes == old.sizes;
        },
        old.dtype, old.sizes);
  };
  const size_t kind = d.random.Weighted(weights::kSuccessor);
  if (kind == 0) return d.builder.Emit("add.Tensor", {slot, other()});
  return kind == 1 ? other()
                   : d.builder.Emit("cat", {List{slot, other()}, int64_t{0}});
}

// Functionalization has most to do if both are views of one tensor.
Value Sibling(const Draft& d) {
  const TensorInfo self = d.Self();
  const auto is_other = [&](Info info) {
    return info.identity != self.identity && info.dtype != DType::kBool;
  };
  const auto alias = d.builder.Pick(
      [&](Info info) { return is_other(info) && info.storage == self.storage; },
      /*to_write=*/true);
  return alias && d.random.Chance(weights::kReadWrittenStorage)
             ? *alias
             : d.Operand(is_other, self.dtype, {2});
}

// The two calls take the two branches, unless the truth is computed.
Value Truth(const Draft& d) {
  const auto some =
      d.builder.Pick([](Info info) { return !IsComplex(info.dtype); });
  if (some && d.random.Chance(weights::kComputedTruth))
    return d.builder.Emit("gt.Scalar",
                          {d.builder.Emit("sum", {*some}), int64_t{2}});
  const auto first = static_cast<double>(d.random.Below(2));
  return d.Varying(DType::kBool, {}, {first}, {1 - first});
}

Value Trips(const Draft& d) {
  const int64_t count = d.random.Between(1, 3);
  if (!d.random.Chance(weights::kFromData)) return count;
  return d.Varying(DType::kInt64, {}, {static_cast<double>(count)},
                   {static_cast<double>(d.random.Between(0, 3))});
}

}  // namespace

std::span<const NamedRecipe> ModelRecipes() {
  using D = const Draft&;
  static constexpr auto kRecipes = std::to_array<NamedRecipe>({
      {"complex",
       [](D d) -> Value {
         return d.Operand([](Info info) { return IsComplex(info.dtype); },
                          DType::kComplex64,
                          DrawShape(d.builder.swarm(), d.random));
       }},
      {"pairs",
       [](D d) -> Value {
         return d.Operand(
             [](Info info) {
               return IsFloat(info.dtype) && Traits(info.dtype).bytes >= 4 &&
                      SizeAt(info, -1) == 2;
             },
             DType::kFloat32, {d.random.Between(1, 3), 2});
       }},
      {"sibling", Sibling},
      {"slot", Slot},
      {"successor", Successor},
      {"whole_item",
       [](D d) -> Value {
         return Property{d.Varying(DType::kInt64, {}, {1}, {3}),
                         Property::What::kItem};
       }},
      {"truth", Truth},
      {"trips", Trips},
      {"batch_of_rank_3", [](D d) { return Batch(d, 3); }},
      {"batch_of_rank_4", [](D d) { return Batch(d, 4); }},
      {"heads", [](D d) { return Batch(d, d.random.Between(3, 4)); }},
      {"like_first", [](D d) { return Weight(d, d.Self().sizes); }},
      {"linear_weight",
       [](D d) {
         return Weight(d, {d.random.Between(1, 3), SizeAt(d.Self(), -1)});
       }},
      {"filters", Filters},
      {"bias", [](D d) { return Weight(d, {SizeOf(d, "weight", 0)}); }},
      {"window_step",
       [](D d) -> Value {
         return ToList(Dims(std::max<int64_t>(d.Self().rank() - 2, 1),
                            d.random.Between(1, 2)));
       }},
      {"running", RunningStatistic},
      {"per_channel", [](D d) { return Weight(d, {SizeAt(d.Self(), 1)}); }},
      {"per_feature", PerFeature},
      {"last_sizes", LastSizes},
      {"attention_mask", AttentionMask},
      {"hidden",
       [](D d) {
         return Weight(d, {SizeAt(d.Self(), 0), d.random.Between(1, 3)});
       }},
      {"input_weight",
       [](D d) {
         return Weight(d, {SizeOf(d, "hx", -1), SizeAt(d.Self(), -1)});
       }},
      {"hidden_weight",
       [](D d) { return Weight(d, Dims(2, SizeOf(d, "hx", -1))); }},
      {"hidden_bias", [](D d) { return Weight(d, {SizeOf(d, "hx", -1)}); }},
  });
  return kRecipes;
}

}  // namespace xf
