// Recipes for dimensions, positions and subscripts, and for the tensors whose
// shapes follow from them.

#include <algorithm>
#include <limits>
#include <numeric>

#include "src/generate/draft.h"
#include "src/generate/sources.h"
#include "src/program/edit.h"

namespace xf {
namespace {

// A tensor with no dimensions takes 0 and -1 as if it had one.
int64_t Rank(const Draft& d) { return std::max<int64_t>(d.Self().rank(), 1); }

Value DimBetween(const Draft& d, int64_t first, int64_t rank) {
  return d.EitherWay(d.random.Between(first, rank - 1), rank);
}

Value OtherDim(const Draft& d) {
  const int64_t rank = Rank(d);
  return d.EitherWay((d.Dim() + d.random.Between(1, rank - 1)) % rank, rank);
}

Dims Shuffled(const Draft& d, int64_t count) {
  Dims order(count);
  std::iota(order.begin(), order.end(), 0);
  d.random.Shuffle(order);
  return order;
}

Value SomeDims(const Draft& d, int64_t count) {
  const int64_t rank = Rank(d);
  Dims dims = Shuffled(d, rank);
  dims.resize(count);
  for (int64_t& dim : dims) dim = d.EitherWay(dim, rank);
  return ToList(dims);
}

// The first dimension along which the tensors differ in size, or any.
Value DifferingDim(const Draft& d) {
  const TensorInfo self = d.Self();
  int64_t dim = d.random.Between(0, self.rank() - 1);
  ForEachOperand(d.statement, [&](Var var) {
    const Dims& sizes = d.builder.Info(var).sizes;
    const auto differs = std::ranges::mismatch(self.sizes, sizes).in1;
    if (differs != self.sizes.end()) dim = differs - self.sizes.begin();
  });
  return d.EitherWay(dim, self.rank());
}

Value Bound(const Draft& d, int64_t position, int64_t size) {
  if (d.Wants(Feature::kEdgeValues, weights::kEdgeValue)) {
    return d.random.OneOf<int64_t>(
        {size + 2, -size - 2, std::numeric_limits<int64_t>::max(), 0});
  }
  return d.EitherWay(position, size);
}

Value DrawSlice(const Draft& d, int64_t size) {
  List parts(3);
  const int64_t start = d.random.Between(0, size - 1);
  if (d.random.Chance(weights::kTellingArgument))
    parts[0] = Bound(d, start, size);
  if (d.random.Chance(weights::kTellingArgument)) {
    parts[1] = Bound(d, d.random.Between(start + 1, size), size);
  }
  if (d.random.Chance(weights::kOptionalArgument))
    parts[2] = d.random.Between(2, 3);
  if (auto dynamic = d.DynamicSize()) parts[1] = *std::move(dynamic);
  if (size > 0 && d.Wants(Feature::kDataValues, weights::kFromData)) {
    Value& bound = parts[d.random.Below(2)];
    bound = d.CheckedItem(0, size);
    if (const Var* of = bound.ItemOf();
        of != nullptr && d.random.Chance(weights::kPositionsAsTensor))
      bound = Var(*of);
  }
  return Slice{std::move(parts)};
}

// Distinct positions below `size`, unless the op may repeat them.
std::vector<double> Positions(const Draft& d, int64_t size, int64_t count,
                              bool wraps) {
  Dims order = Shuffled(d, size);
  order.resize(std::min(count, size));
  if (order.size() > 1 &&
      d.random.Chance(d.op().Has(kScatters) ? 0 : weights::kOptionalArgument)) {
    order.back() = order.front();
  }
  std::vector<double> positions;
  for (const int64_t position : order) {
    positions.push_back(
        static_cast<double>(wraps ? d.EitherWay(position, size) : position));
  }
  return positions;
}

Value PositionTensor(const Draft& d, int64_t size, int64_t count, bool wraps) {
  const std::vector<double> positions = Positions(d, size, count, wraps);
  // A cache is written at another position in each call.
  if (!positions.empty() && (d.builder.swarm().Has(Feature::kChangingState) ||
                             d.Wants(Feature::kDataValues, weights::kFromData)))
    return d.Varying(DType::kInt64, {std::ssize(positions)}, positions,
                     Positions(d, size, count, wraps));
  return d.Constant(DType::kInt64, {std::ssize(positions)}, positions);
}

Value Position(const Draft& d, int64_t size) {
  if (size > 0 && d.Wants(Feature::kDataValues, weights::kFromData))
    return d.CheckedItem(0, size - 1);
  return d.EitherWay(d.random.Between(0, size - 1), size);
}

// A mask, several positions, or one position as a tensor with no dimensions.
Value ItemFromData(const Draft& d, int64_t size) {
  if (d.random.Chance(weights::kMaskOneDim))
    return d.Exactly(DType::kBool, {size});
  if (d.random.Chance(weights::kPositionsAsTensor))
    return PositionTensor(d, size, 2, true);
  const std::vector<double> first = Positions(d, size, 1, true);
  return d.Varying(DType::kInt64, {}, first, Positions(d, size, 1, true));
}

Value AdvancedItem(const Draft& d, int64_t size) {
  const int64_t count = d.random.Between(1, size);
  if (d.op().Writes() && d.random.Chance(weights::kMaskOneDim))
    return d.Exactly(DType::kBool, {size});
  if (d.random.Chance(weights::kPositionsAsTensor))
    return PositionTensor(d, size, count, true);
  const std::vector<double> positions = Positions(d, size, count, true);
  return Nested(positions, Dims{std::ssize(positions)}, DType::kInt64);
}

Value DrawSubscript(const Draft& d) {
  const Dims sizes = d.Self().sizes;
  const int64_t rank = std::ssize(sizes);
  bool advanced = d.random.Chance(weights::kAdvancedIndex);
  if (advanced && d.op().Writes() && d.random.Chance(weights::kMaskWhole)) {
    return List{d.Exactly(DType::kBool, sizes)};
  }
  List items;
  bool skipped = false;
  const int64_t last = d.random.Between(1, rank);
  for (int64_t dim = 0; dim < (skipped ? rank : std::min(last, rank));) {
    const size_t kind = d.random.Weighted(weights::kSubscriptItem);
    const int64_t size = sizes[dim];
    if (kind == 3) {
      items.emplace_back(Word::kNone);
      continue;
    }
    if (kind == 4 && !std::exchange(skipped, true)) {
      items.emplace_back(Word::kEllipsis);
      dim = d.random.Between(dim, rank - 1);
      continue;
    }
    if (advanced && size > 0 && (dim + 1 == last || kind == 0)) {
      advanced = false;
      items.push_back(AdvancedItem(d, size));
    } else if (size > 0 && d.Wants(Feature::kDataValues, weights::kFromData)) {
      items.push_back(ItemFromData(d, size));
    } else if (kind == 0 && size > 0) {
      items.push_back(Position(d, size));
    } else {
      items.push_back(kind == 2 ? Slice{List(3)} : DrawSlice(d, size));
    }
    if (items.back().Is<Absent>()) return {};
    ++dim;
  }
  if (items.empty())
    items.emplace_back(d.random.OneOf({Word::kEllipsis, Word::kNone}));
  return items;
}

// What is assigned to a subscript: a number, or a tensor that fits the part.
Value Assigned(const Draft& d, bool allows_number) {
  const TensorInfo self = d.Self();
  if (allows_number && d.random.Chance(weights::kAssignNumber)) {
    const bool edge = d.op().math == Math::kMoves &&
                      d.Wants(Feature::kEdgeValues, weights::kEdgeValue);
    return AsPython(
        edge ? DrawEdge(self.dtype, d.random) : DrawSmall(self.dtype, d.random),
        self.dtype);
  }
  static const Op& kGet = OpNamed("getitem");
  const Statement get{.op = &kGet,
                      .args = {d.statement.args[0], d.statement.Arg("indices")},
                      .result = d.builder.NewVar()};
  if (!d.builder.machine().Step(get).ok()) return {};
  const TensorInfo part = d.builder.Info(*get.result);
  bool masked = false;
  ForEachVar(get.args[1], [&](Var var) {
    masked = masked || d.builder.Info(var).dtype == DType::kBool;
  });
  // How much a mask selects changes with the data.
  const Dims sizes = masked ? Dims() : part.sizes;
  const bool casts =
      part.storage == self.storage && d.op().math == Math::kMoves;
  return d.Operand(
      [&](const TensorInfo& info) {
        return (casts || info.dtype == self.dtype) &&
               BroadcastsTo(info.sizes, sizes);
      },
      casts ? d.AnyDType() : self.dtype, d.Broadcastable(sizes));
}

Value PositionLists(const Draft& d) {
  const Dims sizes = d.Self().sizes;
  if (sizes.empty()) return {};
  if (d.random.Chance(weights::kAdvancedIndex))
    return List{d.Exactly(DType::kBool, sizes)};
  const int64_t count = d.random.Between(1, sizes[0]);
  List lists = {PositionTensor(d, sizes[0], count, true)};
  if (sizes.size() > 1 && d.random.Chance(weights::kSecondPositions)) {
    lists.push_back(
        PositionTensor(d, sizes[1], sizes[1] < count ? 1 : count, true));
  }
  return std::ranges::any_of(lists, &Value::Is<Absent>) ? Value()
                                                        : Value(lists);
}

Value ScatterPositions(const Draft& d) {
  Dims sizes = d.Self().sizes;
  if (Count(sizes) == 0) return {};
  if (sizes.empty()) return d.Constant(DType::kInt64, {}, {0});
  const int64_t extent = d.Extent();
  for (int64_t& size : sizes) size = d.random.Between(1, size);
  const int64_t stride = ContiguousStrides(sizes)[d.Dim()];
  const int64_t length = sizes[d.Dim()];
  const std::vector<double> along = Positions(d, extent, extent, false);
  std::vector<double> positions(Count(sizes));
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    // Each lane is the same order, rotated by its own amount.
    const int64_t lane = (i / (stride * length)) + (i % stride);
    positions[i] = along[((i / stride % length) + lane) % extent];
  }
  return d.Constant(DType::kInt64, sizes, positions);
}

Value Slab(const Draft& d) {
  const TensorInfo self = d.Self();
  Dims sizes = self.sizes;
  if (!sizes.empty()) sizes[d.Dim()] = d.InfoOf(d.statement.Arg("index")).count;
  return d.Exactly(self.dtype, sizes);
}

int64_t SliceLength(const Draft& d) {
  const Dims sizes = d.InfoOf(d.statement.Arg("src")).sizes;
  return d.Dim() < std::ssize(sizes) ? sizes[d.Dim()] : 1;
}

}  // namespace

std::span<const NamedRecipe> IndexRecipes() {
  using D = const Draft&;
  static constexpr auto kRecipes = std::to_array<NamedRecipe>({
      {"dim", [](D d) { return DimBetween(d, 0, Rank(d)); }},
      {"later_dim", [](D d) { return DimBetween(d, d.Dim(), Rank(d)); }},
      {"new_dim", [](D d) { return DimBetween(d, 0, d.Self().rank() + 1); }},
      {"other_dim", OtherDim},
      {"join_dim", DifferingDim},
      {"slice_dim", DifferingDim},
      {"dims", [](D d) { return SomeDims(d, d.random.Between(1, Rank(d))); }},
      {"one_dim", [](D d) { return SomeDims(d, 1); }},
      {"permutation", [](D d) { return SomeDims(d, d.Self().rank()); }},
      {"shape_order",
       [](D d) -> Value {
         return ToList(Shuffled(d, std::ssize(d.Integers("size"))));
       }},
      {"position", [](D d) { return Position(d, d.Extent()); }},
      {"start",
       [](D d) {
         return Bound(d, d.random.Between(0, d.Extent() - 1), d.Extent());
       }},
      {"end",
       [](D d) {
         return Bound(d,
                      d.random.Between(d.Integer("start", 0) + 1, d.Extent()),
                      d.Extent());
       }},
      {"length",
       [](D d) -> Value {
         const int64_t start = d.Integer("start", d.Extent() - 1);
         const int64_t room = start < 0 ? -start : d.Extent() - start;
         return d.random.Between(
             d.Wants(Feature::kEmpty, weights::kEmptyDimension)
                 ? 0
                 : std::min<int64_t>(1, room),
             room);
       }},
      {"window",
       [](D d) -> Value {
         return d.random.Between(1, std::min<int64_t>(d.Extent(), 3));
       }},
      {"offset",
       [](D d) -> Value {
         return d.random.OneOf<int64_t>({1, -1, 0, 1, -1, 2, -2});
       }},
      {"shift", [](D d) -> Value { return ToList({d.random.Between(-4, 4)}); }},
      {"slice_start",
       [](D d) -> Value {
         return d.random.Between(0, d.Extent() - SliceLength(d));
       }},
      {"slice_end",
       [](D d) -> Value {
         const int64_t spaced =
             d.Integer("start", 0) + (2 * SliceLength(d)) - 1;
         return spaced <= d.Extent() ? spaced
                                     : d.Integer("start", 0) + SliceLength(d);
       }},
      {"slice_step",
       [](D d) -> Value {
         return int64_t{
             d.Integer("end", 0) - d.Integer("start", 0) > SliceLength(d) ? 2
                                                                          : 1};
       }},
      {"subscript", DrawSubscript},
      {"assigned", [](D d) { return Assigned(d, true); }},
      {"assigned_tensor", [](D d) { return Assigned(d, false); }},
      {"positions",
       [](D d) {
         return PositionTensor(d, d.Extent(), d.random.Between(1, 3), false);
       }},
      {"flat_positions",
       [](D d) {
         return PositionTensor(d, d.Self().count, d.random.Between(1, 4), true);
       }},
      {"position_lists", PositionLists},
      {"scatter_positions", ScatterPositions},
      {"slab", Slab},
      {"like_positions",
       [](D d) -> Value {
         return d.Exactly(d.Self().dtype,
                          d.InfoOf(d.statement.Arg("index")).sizes);
       }},
  });
  return kRecipes;
}

}  // namespace xf
