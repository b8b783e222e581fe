#include "src/eval/builtins.h"

#include <ATen/TensorIndexing.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/lift_fresh.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "src/eval/elements.h"
#include "src/eval/model_ops.h"

namespace xf {
namespace {

namespace indexing = at::indexing;

void Flatten(const Value& data, size_t depth, Dims& sizes,
             std::vector<double>& flat) {
  if (depth == sizes.size()) {
    TORCH_CHECK(data.IsNumber(),
                "a literal holds numbers, in lists of equal length");
    TORCH_CHECK(!data.Is<int64_t>() || std::abs(data.Number()) < 0x1p53,
                "whole numbers in a literal must be below 2^53");
    flat.push_back(data.Number());
    return;
  }
  const List* list = data.As<List>();
  TORCH_CHECK(list != nullptr && std::ssize(*list) == sizes[depth],
              "a literal's lists must have equal lengths");
  for (const Value& item : *list) Flatten(item, depth + 1, sizes, flat);
}

c10::ScalarType InferredType(const Value& data) {
  bool whole = false;
  bool real = false;
  bool any = false;
  ForEachLeaf(data, [&](const Value& leaf) {
    any = true;
    whole = whole || leaf.Is<int64_t>();
    real = real || leaf.Is<double>();
  });
  if (real || !any) return c10::kFloat;
  return whole ? c10::kLong : c10::kBool;
}

at::Tensor Literal(const Value& data, at::TensorOptions options) {
  Dims sizes;
  for (const List* list = data.As<List>(); list != nullptr;
       list = list->empty() ? nullptr : list->front().As<List>()) {
    sizes.push_back(std::ssize(*list));
  }
  std::vector<double> flat;
  Flatten(data, 0, sizes, flat);
  if (c10::isComplexType(options.dtype().toScalarType())) {
    for (const double real : std::exchange(flat, {}))
      flat.insert(flat.end(), {real, 0});
  }
  at::Tensor tensor;
  {
    // As in Python: the data go into a plain tensor, which is then lifted.
    const c10::impl::ExcludeDispatchKeyGuard plain(
        c10::DispatchKey::Functionalize);
    tensor = at::empty(sizes, options);
    WriteReals(tensor, flat);
  }
  return at::lift_fresh(tensor);
}

at::Tensor MakeTensor(const Statement& statement, const Environment& env) {
  Value data = statement.Arg("data");
  ForEachLeaf(data, [&](Value& leaf) {
    if (leaf.Is<Property>() && leaf.ItemOf() == nullptr)
      leaf = env.IntegerOf(leaf);
  });
  const Value& like = statement.Arg("self");
  at::TensorOptions options = at::dtype(InferredType(data));
  if (!like.Is<Absent>()) {
    const at::Tensor& self = env.TensorOf(like);
    TORCH_CHECK(!IsLazyView(self),
                "new_tensor takes no conjugate or negative view in Python");
    options = self.options();
  }
  if (const Value& dtype = statement.Arg("dtype"); !dtype.Is<Absent>()) {
    options = options.dtype(env.DTypeOf(dtype));
  }
  if (const Value& device = statement.Arg("device"); !device.Is<Absent>()) {
    options = options.device(env.DeviceOf(device));
  }
  TORCH_CHECK(
      options.dtype() != c10::kUInt64 || InferredType(data) != c10::kFloat,
      "Python makes a uint64 tensor only of whole numbers");
  return Literal(data, options);
}

indexing::TensorIndex IndexOf(const Value& item, const Environment& env) {
  if (item.Equals(Word::kNone)) return indexing::None;
  if (item.Equals(Word::kEllipsis)) return indexing::Ellipsis;
  if (item.Is<Var>()) return env.TensorOf(item);
  if (item.Is<List>()) {
    // Python would read a lone list of lists as a tuple of indices.
    TORCH_CHECK(InferredType(item) == c10::kLong &&
                    std::ranges::all_of(*item.As<List>(), &Value::Is<int64_t>),
                "positions are a flat list of whole numbers");
    return Literal(item, at::dtype(c10::kLong));
  }
  const auto* slice = item.As<Slice>();
  if (slice == nullptr) return env.IntegerOf(item);
  const auto part = [&](size_t i) -> std::optional<c10::SymInt> {
    if (slice->parts[i].Is<Absent>()) return std::nullopt;
    const Var* bound = slice->parts[i].As<Var>();
    return env.IntegerOf(bound != nullptr
                             ? Property{*bound, Property::What::kItem}
                             : slice->parts[i]);
  };
  return indexing::Slice(part(0), part(1), part(2));
}

std::vector<indexing::TensorIndex> IndicesOf(const Value& indices,
                                             const Environment& env) {
  TORCH_CHECK(indices.Is<List>(), "a subscript is a list");
  std::vector<indexing::TensorIndex> result;
  for (const Value& item : *indices.As<List>())
    result.push_back(IndexOf(item, env));
  if (result.empty()) result.emplace_back(indexing::Ellipsis);
  return result;
}

void AssignItem(const Statement& statement, const Environment& env, bool adds) {
  at::Tensor self = env.TensorOf(statement.Arg("self"));
  const auto indices = IndicesOf(statement.Arg("indices"), env);
  const Value& value = statement.Arg("value");
  const auto assign = [&](const auto& operand) {
    if (adds) {
      self.index_put_(indices, self.index(indices).add_(operand));
    } else {
      self.index_put_(indices, operand);
    }
  };
  if (value.Is<Var>()) {
    assign(env.TensorOf(value));
  } else {
    assign(env.ScalarOf(value));
  }
}

}  // namespace

at::Tensor Subscript(const at::Tensor& tensor, const Value& indices,
                     const Environment& environment) {
  return tensor.index(IndicesOf(indices, environment));
}

at::Tensor InvokeBuiltin(const Statement& statement,
                         const Environment& environment) {
  if (statement.op->family >= Family::kCustom)
    return InvokeModelOp(statement, environment);
  const std::string& name = statement.op->name;
  if (name == "tensor" || name == "new_tensor")
    return MakeTensor(statement, environment);
  if (name == "setitem" || name == "additem") {
    AssignItem(statement, environment, name == "additem");
    return {};
  }
  const at::Tensor& self = environment.TensorOf(statement.Arg("self"));
  if (name == "getitem")
    return Subscript(self, statement.Arg("indices"), environment);
  if (name == "data") return self.variable_data();
  if (name == "double_gradient") return self.clone();
  if (name == "overridden") return self.add(1);
  TORCH_CHECK(name == "make_subclass", "no builtin ", name);
  return self.detach();
}

}  // namespace xf
