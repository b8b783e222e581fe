// Recipes that choose a tensor.

#include <algorithm>
#include <cmath>

#include "src/generate/draft.h"
#include "src/generate/sources.h"

namespace xf {
namespace {

int LowestRank(const Op& op) {
  if (op.Has(kRank3)) return 3;
  if (op.Has(kRank2) || op.Has(kMatrix)) return 2;
  return op.Has(kRank1) ? 1 : 0;
}

bool TakesDType(const Op& op, DType dtype) {
  const NumberKind kind = KindOf(dtype);
  return !(op.Has(kFloats) && kind != NumberKind::kFloat) &&
         !(op.Has(kBits) && kind >= NumberKind::kFloat) &&
         !(op.Has(kNumbers) && kind == NumberKind::kBool) &&
         !(op.Has(kBools) && kind != NumberKind::kBool);
}

Var NewOperand(const Draft& d, DType dtype, Dims sizes) {
  return d.Operand([](const TensorInfo&) { return false; }, dtype,
                   std::move(sizes));
}

Value Any(const Draft& d) {
  const Op& op = d.op();
  const auto suits = [&](const TensorInfo& info) {
    return TakesSubject(op, info);
  };
  if (!d.random.Chance(weights::kNewSubject)) {
    if (const auto found = d.builder.Pick(suits, d.Writes())) return *found;
  }
  DType dtype = d.AnyDType();
  for (const DType fallback : {DType::kFloat32, DType::kInt64, DType::kBool}) {
    if (!TakesDType(op, dtype)) dtype = fallback;
  }
  return NewOperand(d, dtype,
                    DrawShape(d.builder.swarm(), d.random, LowestRank(op),
                              op.Has(kMatrix) ? 2 : 5));
}

// A tensor that broadcasts to the subject, of a dtype that `takes` accepts.
template <typename Takes>
Value Broadcast(const Draft& d, Takes takes) {
  const TensorInfo self = d.Self();
  const DType drawn = d.AnyDType();
  return d.Operand(
      [&](const TensorInfo& info) {
        return takes(info.dtype) && BroadcastsTo(info.sizes, self.sizes) &&
               (!d.op().Writes() || info.storage != self.storage ||
                d.random.Chance(weights::kReadWrittenStorage));
      },
      takes(drawn) ? drawn : self.dtype, d.Broadcastable(self.sizes));
}

Value Operand(const Draft& d) {
  const NumberKind kind = KindOf(d.TargetDType());
  return Broadcast(d, [&](DType dtype) {
    return KindOf(dtype) <= kind &&
           !(d.op().Has(kNumbers) && dtype == DType::kBool);
  });
}

Value Peer(const Draft& d) {
  const TensorInfo self = d.Self();
  return d.Operand(
      [&](const TensorInfo& info) {
        return (BroadcastsTo(info.sizes, self.sizes) ||
                BroadcastsTo(self.sizes, info.sizes)) &&
               !(d.op().Has(kNumbers) && info.dtype == DType::kBool);
      },
      d.AnyDType(), d.Broadcastable(self.sizes));
}

Value Divisors(const Draft& d) {
  const TensorInfo self = d.Self();
  if (self.dtype == DType::kBool || IsComplex(self.dtype)) return {};
  const Dims sizes = d.Broadcastable(self.sizes);
  std::vector<double> values(Count(sizes));
  for (double& value : values) {
    value = d.random.OneOf(
        {1.0, 2.0, 4.0, Traits(self.dtype).lowest == 0 ? 2.0 : -2.0});
  }
  return d.Constant(self.dtype, sizes, values);
}

// A logarithm or a quotient of it is finite, unless it is an earlier tensor.
Value Positive(const Draft& d) {
  if (!d.random.Chance(weights::kPositiveSource))
    return d.param == 0 ? Any(d) : Peer(d);
  const DType dtype = d.AnyDType();
  Source source =
      DrawSource(d.builder.swarm(), d.random,
                 TakesDType(d.op(), dtype) ? dtype : DType::kFloat32,
                 d.param == 0 ? DrawShape(d.builder.swarm(), d.random)
                              : d.Broadcastable(d.Self().sizes));
  for (std::vector<double>* values : {&source.data, &source.next}) {
    for (double& value : *values)
      value = std::abs(value) < 8 && value != 0 ? std::abs(value) : 1;
  }
  source.host = d.Self().host;
  return d.builder.AddSource(std::move(source));
}

Value Mask(const Draft& d) {
  const Dims sizes = d.Self().sizes;
  return d.Operand(
      [&](const TensorInfo& info) {
        return info.dtype == DType::kBool && BroadcastsTo(info.sizes, sizes);
      },
      DType::kBool, d.Broadcastable(sizes));
}

Value Wider(const Draft& d) {
  const Dims own = d.Self().sizes;
  Dims sizes = own;
  std::ranges::replace(sizes, 1, 2);
  if (sizes == own) sizes.insert(sizes.begin(), 2);
  return d.Operand(
      [&](const TensorInfo& info) { return BroadcastsTo(own, info.sizes); },
      d.AnyDType(), sizes);
}

Value Out(const Draft& d) {
  const DType dtype =
      d.op().name.starts_with("gt") || d.random.Chance(weights::kOutOfAnyDType)
          ? d.AnyDType()
          : d.TargetDType();
  const std::optional<TensorInfo> result =
      d.builder.machine().ProbeOut(d.statement, dtype);
  if (!result || result->count > weights::kLargestOperand) return {};
  // `zeros.out` lets a negative size pass beside a size of zero.
  if (std::ranges::any_of(result->sizes, [](int64_t n) { return n < 0; }))
    return {};
  if (!d.random.Chance(weights::kEmptyOut))
    return d.Exactly(dtype, result->sizes);
  static const Op& kEmpty = OpNamed("empty.memory_format");
  Statement empty{.op = &kEmpty,
                  .args = List(kEmpty.params.size()),
                  .result = d.builder.NewVar()};
  empty.args[0] = ToList({0});
  empty.args[kEmpty.FindParam("dtype")] = dtype;
  return d.builder.Append(empty) ? Value(*empty.result) : Value();
}

Value Several(const Draft& d) {
  List list = {Any(d)};
  const TensorInfo first = d.InfoOf(list[0]);
  if (d.builder.swarm().distinct_members())
    list.emplace_back(NewOperand(d, first.dtype, first.sizes));
  for (size_t more = d.random.Below(3); more > 0; --more) {
    const auto next = d.builder.Pick(
        [&](const TensorInfo& info) {
          return TakesSubject(d.op(), info) && info.host == first.host &&
                 std::ranges::none_of(list, [&](const Value& taken) {
                   return d.InfoOf(taken).storage == info.storage;
                 });
        },
        true);
    if (next) list.emplace_back(*next);
  }
  return list;
}

Value Matching(const Draft& d, bool casts) {
  List list;
  ForEachLeaf(d.statement.args[0], [&](const Value& item) {
    const TensorInfo info = d.InfoOf(item);
    list.emplace_back(d.Exactly(casts ? d.AnyDType() : info.dtype, info.sizes));
  });
  return list;
}

// Tensors of one shape, except along one dimension if `ragged`.
Value Alike(const Draft& d, bool ragged) {
  List list = {Any(d)};
  const TensorInfo first = d.InfoOf(list[0]);
  Dims sizes = first.sizes;
  const size_t dim = d.random.Below(sizes.size());
  for (int64_t more = d.random.Between(1, 2); more > 0; --more) {
    if (ragged && !sizes.empty() && d.random.Chance(weights::kRagged))
      sizes[dim] = d.random.Between(1, 3);
    list.emplace_back(d.Operand(
        [&](const TensorInfo& info) {
          return !d.builder.swarm().distinct_members() && info.sizes == sizes &&
                 info.host == first.host;
        },
        first.dtype, sizes));
  }
  return list;
}

Value Factor(const Draft& d, const Dims& sizes) {
  return d.Exactly(d.Self().dtype, sizes);
}

Value SliceOf(const Draft& d) {
  Dims sizes = d.Self().sizes;
  if (sizes.empty()) return {};
  int64_t& size = sizes[d.random.Below(sizes.size())];
  size = d.random.Between(1, size);
  return Factor(d, sizes);
}

}  // namespace

bool TakesSubject(const Op& op, const TensorInfo& info) {
  return TakesDType(op, info.dtype) && info.rank() >= LowestRank(op) &&
         !(op.Has(kMatrix) && info.rank() != 2) &&
         !(op.Has(kFilled) && info.count == 0);
}

std::span<const NamedRecipe> TensorRecipes() {
  using D = const Draft&;
  using Info = const TensorInfo&;
  static constexpr auto kRecipes = std::to_array<NamedRecipe>({
      {"any", Any},
      {"source", Operand},
      {"peer", Peer},
      {"divisors", Divisors},
      {"positive", Positive},
      {"mask", Mask},
      {"wider", Wider},
      {"out", Out},
      {"several", Several},
      {"slice_of", SliceOf},
      {"cast_source",
       [](D d) { return Broadcast(d, [](DType) { return true; }); }},
      {"typed_source",
       [](D d) {
         return Broadcast(
             d, [own = d.Self().dtype](DType dtype) { return dtype == own; });
       }},
      {"other",
       [](D d) -> Value {
         return d.Operand([](Info) { return true; }, d.AnyDType(), {1});
       }},
      {"overrider",
       [](D d) {
         const auto found =
             d.builder.Pick([](Info info) { return info.subclass; });
         return found ? Value(*found) : Value();
       }},
      {"unit",
       [](D d) -> Value {
         return d.Operand([](Info info) { return info.rank() == 0; },
                          d.TargetDType(), {});
       }},
      {"same_count",
       [](D d) -> Value {
         const int64_t count = d.Self().count;
         return d.Operand([&](Info info) { return info.count == count; },
                          d.AnyDType(), {count});
       }},
      {"same_dtype",
       [](D d) -> Value {
         const DType dtype = d.Self().dtype;
         return d.Operand([&](Info info) { return info.dtype == dtype; }, dtype,
                          {3});
       }},
      {"pool", [](D d) { return Factor(d, {d.Self().count}); }},
      {"matching", [](D d) { return Matching(d, false); }},
      {"matching_casts", [](D d) { return Matching(d, true); }},
      {"joinable", [](D d) { return Alike(d, true); }},
      {"stackable", [](D d) { return Alike(d, false); }},
      {"matrix_factor",
       [](D d) {
         return Factor(d, {SizeAt(d.Self(), -1), d.random.Between(1, 3)});
       }},
      {"left_factor",
       [](D d) {
         return Factor(d, {SizeAt(d.Self(), 0), d.random.Between(1, 3)});
       }},
      {"right_factor",
       [](D d) {
         return Factor(d, {SizeAt(d.InfoOf(d.statement.Arg("mat1")), -1),
                           SizeAt(d.Self(), -1)});
       }},
      {"column", [](D d) { return Factor(d, {SizeAt(d.Self(), 0)}); }},
      {"row", [](D d) { return Factor(d, {SizeAt(d.Self(), -1)}); }},
  });
  return kRecipes;
}

}  // namespace xf
