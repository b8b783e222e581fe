// Recipes for numbers, dtypes, devices and other options.

#include <cmath>
#include <optional>

#include "src/generate/draft.h"
#include "src/generate/sources.h"

namespace xf {
namespace {

std::optional<Value> PropertyOfSome(const Draft& d, Property::What what) {
  if (!d.Wants(Feature::kProperties, weights::kProperty)) return std::nullopt;
  const std::optional<Var> var =
      d.builder.Pick([](const TensorInfo&) { return true; });
  if (!var) return std::nullopt;
  return Property{*var, what};
}

// People write 2 as often as 2.0 beside a float tensor.
Value Small(const Draft& d, DType dtype) {
  const double number = DrawSmall(dtype, d.random);
  const bool as_int = IsFloat(dtype) && number == std::trunc(number) &&
                      d.random.Chance(weights::kWholeAsInteger);
  return AsPython(number, as_int ? DType::kInt64 : dtype);
}

DType PythonDType(const Draft& d) {
  return IsWhole(d.TargetDType())
             ? DType::kInt64
             : d.random.OneOf({DType::kInt64, DType::kFloat64});
}

Value NumberArgument(const Draft& d) {
  const DType dtype = PythonDType(d);
  Source number{
      .dtype = dtype, .data = {DrawSmall(dtype, d.random)}, .number = true};
  number.passing = DrawPassing(d.builder.swarm(), d.random);
  return Property{d.builder.AddSource(std::move(number)),
                  Property::What::kItem};
}

Value ItemOfData(const Draft& d) {
  const DType dtype = PythonDType(d);
  const Var unit = d.Operand(
      [&](const TensorInfo& info) {
        return info.count == 1 && KindOf(info.dtype) == KindOf(dtype);
      },
      dtype, {});
  return Property{unit, Property::What::kItem};
}

Value Scalar(const Draft& d) {
  if (auto dynamic = d.DynamicSize()) return *std::move(dynamic);
  if (d.Wants(Feature::kArguments, weights::kNumberArgument))
    return NumberArgument(d);
  if (d.Wants(Feature::kDataValues, weights::kFromData)) return ItemOfData(d);
  const bool promotes =
      !d.op().Writes() && d.random.Chance(weights::kOptionalArgument);
  const DType dtype = promotes ? d.AnyDType() : d.TargetDType();
  if (d.Wants(Feature::kEdgeValues, weights::kEdgeValue)) {
    return AsPython(d.random.OneOf({0.0, 1.0}), dtype);
  }
  return Small(
      d, dtype == DType::kBool && d.op().Has(kNumbers) ? DType::kInt64 : dtype);
}

Value Fill(const Draft& d) {
  const DType dtype = d.random.Chance(weights::kOptionalArgument)
                          ? d.AnyDType()
                          : d.TargetDType();
  return d.Wants(Feature::kEdgeValues, weights::kEdgeFill)
             ? AsPython(DrawEdge(dtype, d.random), dtype)
             : Small(d, dtype);
}

Value Literal(const Draft& d) {
  const Dims sizes = DrawShape(d.builder.swarm(), d.random, 0, 2);
  const DType dtype = d.TargetDType();
  std::vector<double> values(Count(sizes));
  for (double& value : values) value = DrawSmall(dtype, d.random);
  if (!values.empty() && d.Wants(Feature::kEdgeValues, weights::kEdgeValue)) {
    values[0] = DrawEdge(dtype, d.random);
  }
  return Nested(values, sizes, dtype);
}

Value UpperBound(const Draft& d) {
  const Value& lower = d.statement.Arg("min");
  const double least =
      lower.IsNumber() ? std::floor(std::fmod(lower.Number(), 100)) : 0;
  // A maximum below the minimum is legal, and wins.
  return static_cast<int64_t>(std::isfinite(least) ? least : 0) +
         d.random.Between(-1, 4);
}

Value SpanEnd(const Draft& d) {
  const Value& start = d.statement.Arg("start");
  const double sign =
      d.op().name == "arange.start" ? 1 : d.random.OneOf({1.0, 1.0, -1.0});
  const double span = sign * d.random.OneOf({1.0, 2.0, 3.0, 4.0});
  if (start.Is<double>()) return start.Number() + span;
  return d.Integer("start", 0) + static_cast<int64_t>(span);
}

Value SpanStep(const Draft& d) {
  const Value& start = d.statement.Arg("start");
  const Value& end = d.statement.Arg("end");
  const int64_t sign =
      start.IsNumber() && end.IsNumber() && end.Number() < start.Number() ? -1
                                                                          : 1;
  if (d.random.Chance(weights::kFractionalStep))
    return static_cast<double>(sign) * d.random.OneOf({0.5, 0.75, 1.5});
  return sign * d.random.Between(1, 3);
}

Value DrawDType(const Draft& d) {
  if (auto property = PropertyOfSome(d, Property::What::kDType))
    return *std::move(property);
  return d.random.Chance(weights::kSameDType) ? d.Self().dtype : d.AnyDType();
}

Value DrawDevice(const Draft& d) {
  if (auto property = PropertyOfSome(d, Property::What::kDevice))
    return *std::move(property);
  return d.builder.device() == Device::kCpu || d.random.Chance(weights::kHost)
             ? Word::kCpu
             : Word::kDevice;
}

Value SameWidthDType(const Draft& d) {
  std::vector<DType> dtypes;
  const int bytes = Traits(d.Self().dtype).bytes;
  const bool resizes = d.random.Chance(weights::kOptionalArgument);
  const size_t count = d.builder.swarm().Has(Feature::kRareDTypes) || bytes > 8
                           ? kDTypeName.size()
                           : kCommonDTypes;
  for (size_t i = 0; i < count; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (resizes ? Traits(dtype).bytes <= bytes : Traits(dtype).bytes == bytes)
      dtypes.push_back(dtype);
  }
  return d.random.Pick(dtypes);
}

Value Format(const Draft& d, Word otherwise) {
  const int64_t rank = d.Self().rank();
  if (rank == 4 && d.random.Chance(weights::kChannelsLast))
    return Word::kChannelsLast;
  if (rank == 5 && d.random.Chance(weights::kChannelsLast))
    return Word::kChannelsLast3d;
  return d.random.OneOf({Word::kContiguousFormat, otherwise});
}

}  // namespace

std::span<const NamedRecipe> ScalarRecipes() {
  using D = const Draft&;
  static constexpr auto kRecipes = std::to_array<NamedRecipe>({
      {"scalar", Scalar},
      {"fill", Fill},
      {"literal", Literal},
      {"small",
       [](D d) {
         return Small(d, d.random.OneOf({DType::kInt64, DType::kFloat32}));
       }},
      {"extent",
       [](D d) {
         return d.random.Chance(weights::kFractionalExtent)
                    ? Value(2.5)
                    : Value(d.random.Between(0, 6));
       }},
      {"span_end", SpanEnd},
      {"span_step", SpanStep},
      {"bound",
       [](D d) {
         return d.random.Chance(weights::kNoLowerBound)
                    ? Value(Word::kNone)
                    : Small(d, d.TargetDType());
       }},
      {"upper_bound", UpperBound},
      {"divisor",
       [](D d) -> Value { return d.random.OneOf<int64_t>({2, 3, -2, -3}); }},
      {"bit_scalar",
       [](D d) {
         return d.TargetDType() == DType::kBool
                    ? Value(d.random.Chance(weights::kBitSet))
                    : Value(d.random.Between(1, 6));
       }},
      {"scalars",
       [](D d) -> Value {
         List scalars;
         ForEachLeaf(d.statement.args[0], [&](const Value& item) {
           scalars.push_back(Small(d, d.InfoOf(item).dtype));
         });
         return scalars;
       }},
      {"flag", [](D d) -> Value { return d.random.Chance(weights::kFlagSet); }},
      {"dtype", DrawDType},
      {"own_dtype", [](D d) -> Value { return d.Self().dtype; }},
      {"wide_dtype",
       [](D d) -> Value {
         return IsFloat(d.Self().dtype)
                    ? d.random.OneOf({DType::kFloat32, DType::kFloat64})
                    : d.AnyDType();
       }},
      {"same_width_dtype", SameWidthDType},
      {"device", DrawDevice},
      {"format", [](D d) { return Format(d, Word::kPreserveFormat); }},
      {"dense_format", [](D d) { return Format(d, Word::kContiguousFormat); }},
  });
  return kRecipes;
}

}  // namespace xf
