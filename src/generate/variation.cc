#include "src/generate/variation.h"

#include <limits>

#include "src/generate/sources.h"

namespace xf {
namespace {

Value SomeSize(const Draft& d) {
  const std::optional<Var> of =
      d.builder.Pick([](const TensorInfo& info) { return info.rank() > 0; });
  if (!of) return {};
  return Property{*of, Property::What::kSize,
                  static_cast<int>(d.random.Below(d.builder.Info(*of).rank()))};
}

Value OtherNumber(const Draft& d) {
  if (d.random.Chance(weights::kProperty)) return SomeSize(d);
  if (d.random.Chance(weights::kWholeAsInteger)) return d.random.Between(-3, 4);
  return d.random.OneOf<Value>({true, false, 0.0, 0.5, -1.5, 2.0,
                                Complex{2, -1},
                                std::numeric_limits<double>::infinity()});
}

Value OtherTensor(const Draft& d, Var usual) {
  const TensorInfo info = d.builder.Info(usual);
  const Swarm& swarm = d.builder.swarm();
  Dims sizes = info.sizes;
  DType dtype = info.dtype;
  switch (d.random.Below(6)) {
    case 0:
      sizes.clear();
      break;
    case 1:
      sizes = DrawShape(swarm, d.random);
      break;
    case 2:
      sizes.insert(sizes.begin(), d.random.Between(1, 2));
      break;
    case 3:
      if (!sizes.empty())
        sizes[d.random.Below(sizes.size())] = d.random.Between(0, 1);
      break;
    case 4:
      sizes = d.Broadcastable(d.Self().sizes);
      break;
    default:
      dtype = d.random.OneOf({d.AnyDType(), DType::kInt32, DType::kComplex64});
  }
  if (Count(sizes) > weights::kLargestOperand) return {};
  Source source = DrawSource(swarm, d.random, dtype, std::move(sizes));
  source.host = info.host;
  // Any tensor has a first position, and 1 is a divisor and a probability.
  const Param& param = d.op().params[d.param];
  if ((param.access == Access::kIndex && dtype != DType::kBool) ||
      param.recipe == "divisors" || param.recipe == "positive") {
    source.data = {param.access == Access::kIndex ? 0.0 : 1.0};
    source.next.clear();
  }
  return d.builder.AddSource(std::move(source));
}

Value OtherList(const Draft& d, List list) {
  const size_t change = d.random.Below(4);
  if (change == 0) {
    list.resize(d.random.Below(std::min<size_t>(list.size(), 2)));
  } else if (change == 1 || list.empty()) {
    list.push_back(list.empty() || !list[0].Is<Var>()
                       ? Value(d.random.Between(-1, 2))
                       : list[0]);
  } else {
    Value& item = list[d.random.Below(list.size())];
    item = OfAnotherClass(d, item);
    if (item.Is<Absent>()) return {};
  }
  return list;
}

}  // namespace

Value OfAnotherClass(const Draft& d, Value usual) {
  if (const Var* var = usual.As<Var>()) return OtherTensor(d, *var);
  if (List* list = usual.As<List>()) return OtherList(d, std::move(*list));
  if (usual.Is<bool>() && d.op().params[d.param].recipe == "flag") return usual;
  if (usual.IsNumber()) return OtherNumber(d);
  return usual.Is<DType>() ? Value(d.AnyDType()) : usual;
}

}  // namespace xf
