#include "src/generate/draft.h"

#include <algorithm>

#include "src/generate/sources.h"
#include "src/program/edit.h"

namespace xf {

TensorInfo Draft::Self() const {
  const std::optional<Var> subject = Subject(statement);
  return subject ? builder.Info(*subject) : TensorInfo{.count = 1};
}

TensorInfo Draft::InfoOf(const Value& value) const {
  return value.Is<Var>() ? builder.Info(*value.As<Var>())
                         : TensorInfo{.count = 1};
}

int64_t Draft::Integer(std::string_view name, int64_t otherwise) const {
  const auto* integer = statement.Arg(name).As<int64_t>();
  return integer != nullptr ? std::clamp(*integer, -kMaxElements, kMaxElements)
                            : otherwise;
}

Dims Draft::Integers(std::string_view name) const {
  const Value& value = statement.Arg(name);
  if (const auto* shape = value.As<Property>())
    return builder.Info(shape->of).sizes;
  Dims integers;
  if (!value.Is<List>()) return integers;
  for (const Value& item : *value.As<List>()) {
    const int64_t integer = item.Is<int64_t>() ? *item.As<int64_t>() : 1;
    integers.push_back(std::clamp(integer, -weights::kLargestOperand,
                                  weights::kLargestOperand));
  }
  return integers;
}

int64_t Draft::Dim() const {
  const int64_t rank = std::max<int64_t>(Self().rank(), 1);
  for (size_t i = param; i-- > 0;) {
    const auto* dim = statement.args[i].As<int64_t>();
    if (dim != nullptr && op().params[i].recipe.ends_with("dim")) {
      return ((*dim % rank) + rank) % rank;
    }
  }
  return 0;
}

int64_t Draft::Extent() const {
  const TensorInfo self = Self();
  return self.sizes.empty() ? 1 : self.sizes[Dim()];
}

DType Draft::TargetDType() const {
  if (const auto* dtype = statement.Arg("dtype").As<DType>()) return *dtype;
  if (op().FindParam("self") >= 0 && statement.Arg("self").Is<Var>()) {
    return InfoOf(statement.Arg("self")).dtype;
  }
  return Subject(statement) ? Self().dtype : AnyDType();
}

int64_t Draft::EitherWay(int64_t position, int64_t size) const {
  return position < size && random.Chance(weights::kNegativeIndex)
             ? position - size
             : position;
}

Dims Draft::Broadcastable(Dims sizes) const {
  if (!random.Chance(weights::kBroadcast)) return sizes;
  sizes.erase(sizes.begin(),
              sizes.begin() + random.Between(0, std::ssize(sizes)));
  if (!sizes.empty() && random.Chance(weights::kBroadcastOne))
    sizes[random.Below(sizes.size())] = 1;
  return sizes;
}

Var Draft::Operand(const Builder::Suits& suits, DType dtype, Dims sizes) const {
  const bool host = Self().host;
  // Copies and conversions cross devices, and a pointwise op may read a CPU
  // tensor with no dimensions. Everything else needs one device.
  const bool takes_scalars =
      !host && !Writes() &&
      (op().Has(kPointwise) || op().family == Family::kCompute);
  const bool crosses = !Subject(statement) || op().family == Family::kConvert ||
                       op().name == "copy_";
  if (!random.Chance(Subject(statement) ? builder.swarm().new_operand()
                                        : weights::kNewSubject)) {
    const auto fits = [&](const TensorInfo& info) {
      return (crosses || info.host == host ||
              (takes_scalars && info.sizes.empty())) &&
             suits(info);
    };
    if (const auto found = builder.Pick(fits, Writes())) return *found;
  }
  Source source = DrawSource(builder.swarm(), random, dtype, std::move(sizes));
  source.host = builder.device() != Device::kCpu &&
                (crosses || (takes_scalars && source.sizes.empty())
                     ? random.Chance(weights::kHost)
                     : host);
  return builder.AddSource(std::move(source));
}

Var Draft::Exactly(DType dtype, const Dims& sizes) const {
  return Operand(
      [&](const TensorInfo& info) {
        return info.dtype == dtype && info.sizes == sizes;
      },
      dtype, sizes);
}

Value Draft::Constant(DType dtype, const Dims& sizes,
                      const std::vector<double>& values) const {
  const bool host = Self().host;
  if (values.empty() || random.Chance(weights::kIndexAsSource)) {
    Source source{.dtype = dtype, .sizes = sizes, .data = values, .host = host};
    if (values.empty()) source.data = {0};
    if (Wants(Feature::kBuffers, weights::kState)) source.role = Role::kBuffer;
    return builder.AddSource(std::move(source));
  }
  static const Op& kTensor = OpNamed("tensor");
  Statement literal{.op = &kTensor,
                    .args = List(kTensor.params.size()),
                    .result = builder.NewVar()};
  literal.args[0] = Nested(values, sizes, dtype);
  if (dtype != DType::kInt64 && dtype != DType::kFloat32)
    literal.args[1] = dtype;
  if (builder.device() != Device::kCpu && !host)
    literal.args[2] = Word::kDevice;
  return builder.Append(literal) ? Value(*literal.result) : Value();
}

Var Draft::Varying(DType dtype, Dims sizes, std::vector<double> first,
                   std::vector<double> second) const {
  return builder.AddSource({.dtype = dtype,
                            .sizes = std::move(sizes),
                            .data = std::move(first),
                            .next = std::move(second),
                            .host = Self().host,
                            .passing = DrawPassing(builder.swarm(), random)});
}

Value Draft::CheckedItem(int64_t lowest, int64_t highest) const {
  const auto draw = [&] {
    return static_cast<double>(random.Between(lowest, highest));
  };
  const double first = draw();
  const Value item = Property{Varying(DType::kInt64, {}, {first}, {draw()}),
                              Property::What::kItem};
  const bool checked =
      builder.Emit("check_at_least", {item, lowest}).Equals(true) &&
      builder.Emit("check_at_most", {item, highest}).Equals(true);
  return checked ? item : Value();
}

std::optional<Value> Draft::DynamicSize() const {
  for (const Source& source : builder.program().sources) {
    for (const Dynamic& each : source.dynamic) {
      if (random.Chance(weights::kProperty))
        return Property{source.var, Property::What::kSize, each.dim};
    }
  }
  return std::nullopt;
}

Value Nested(std::span<const double> values, std::span<const int64_t> sizes,
             DType dtype) {
  if (sizes.empty()) return AsPython(values[0], dtype);
  List list;
  for (int64_t i = 0; i < sizes[0]; ++i) {
    const size_t each = values.size() / sizes[0];
    list.push_back(
        Nested(values.subspan(i * each, each), sizes.subspan(1), dtype));
  }
  return list;
}

int64_t SizeAt(const TensorInfo& info, int64_t dim) {
  return info.sizes.empty() ? 1 : info.sizes[(dim + info.rank()) % info.rank()];
}

bool BroadcastsTo(const Dims& from, const Dims& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](int64_t a, int64_t b) { return a == 1 || a == b; });
}

}  // namespace xf
