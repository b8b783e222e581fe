#include "src/device/mixing.h"

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "src/device/sim_device.h"

namespace xf {
namespace {

struct Operand {
  const c10::Argument* formal;
  at::Tensor tensor;
};

bool IsOneOf(std::string_view name,
             std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// "add" for aten::add and aten::add_.
std::string_view Stem(std::string_view name) {
  name.remove_prefix(name.rfind(':') + 1);
  if (name.ends_with('_') && !name.ends_with("__")) name.remove_suffix(1);
  return name;
}

// Goes by stem, because many in-place and out= overloads lack the tag.
bool IsPointwise(std::string_view stem) {
  static const auto* const kStems = [] {
    auto* stems = new std::set<std::string, std::less<>>{"floor_divide",
                                                         "heaviside", "rsub"};
    c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
    for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
      const auto op = dispatcher.findSchema(name);
      if (op && op->hasTag(at::Tag::pointwise)) stems->emplace(Stem(name.name));
    }
    return stems;
  }();
  return kStems->contains(stem);
}

// Whether the op reads this operand as a number, wherever it lives.
bool IsFillValue(std::string_view stem, const Operand& operand) {
  return operand.tensor.dim() == 0 &&
         IsOneOf(operand.formal->name(), {"value", "values"}) &&
         IsOneOf(stem, {"fill", "index_fill", "_index_put_impl"});
}

// Whether a kernel that runs on the device takes this operand from the CPU.
bool MayStayOnHost(std::string_view stem, const Operand& operand) {
  const std::string& name = operand.formal->name();
  const c10::AliasInfo* alias = operand.formal->alias_info();
  if (alias != nullptr && alias->isWrite()) return false;
  if (IsOneOf(stem, {"index", "_index_put_impl"})) return name == "indices";
  if (operand.tensor.dim() != 0) return false;
  if (operand.tensor.unsafeGetTensorImpl()->is_wrapped_number()) return true;
  // Kernels with three operands take a CPU scalar in one place at most.
  if (stem == "masked_fill") return name == "value";
  if (stem == "addcmul") return name == "tensor2";
  if (stem == "lerp") return name == "weight";
  if (IsOneOf(stem, {"addcdiv", "clamp"})) return false;
  return IsPointwise(stem);
}

void Collect(const c10::Argument& formal, const c10::IValue& value,
             std::vector<Operand>& operands) {
  if (value.isTensor()) {
    if (value.toTensor().defined()) {
      operands.push_back({&formal, value.toTensor()});
    }
  } else if (value.isList()) {
    for (const c10::IValue& item : value.toListRef()) {
      Collect(formal, item, operands);
    }
  } else if (value.isStorage()) {
    TORCH_CHECK(value.toStorage().device().is_privateuseone(),
                "Attempted to set the storage of a tensor on device \"",
                SimDevice(), "\" to a storage on different device \"",
                value.toStorage().device(), "\"");
  }
}

}  // namespace

void CheckMixing(const c10::OperatorHandle& op,
                 c10::ArrayRef<c10::IValue> arguments) {
  const std::string_view stem = Stem(op.schema().name());
  if (IsOneOf(stem, {"copy", "is_set_to"})) return;

  std::vector<Operand> operands;
  for (size_t i = 0; i < arguments.size(); ++i) {
    Collect(op.schema().arguments()[i], arguments[i], operands);
  }
  std::erase_if(operands,
                [&](const Operand& each) { return IsFillValue(stem, each); });
  const auto on_sim = [](const Operand& each) {
    return each.tensor.device().is_privateuseone();
  };
  if (std::ranges::none_of(operands, on_sim)) return;

  for (const Operand& operand : operands) {
    TORCH_CHECK(on_sim(operand) ||
                    (operand.tensor.is_cpu() && MayStayOnHost(stem, operand)),
                "Expected all tensors to be on the same device, but found at "
                "least two devices, ",
                SimDevice(), " and ", operand.tensor.device(),
                "! (when checking argument ", operand.formal->name(), " of ",
                op.operator_name(), ")");
  }
}

}  // namespace xf
