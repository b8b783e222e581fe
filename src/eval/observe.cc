#include "src/eval/observe.h"

#include <algorithm>

#include "src/eval/elements.h"

namespace xf {

Call ObserveCall(const Program& program, const Environment& environment) {
  std::vector<const c10::StorageImpl*> storages;
  const auto observe = [&](Var var, std::string name) {
    const at::Tensor& tensor = environment[var];
    Leaf leaf = Observe(tensor);
    leaf.name = std::move(name);
    storages.push_back(tensor.storage().unsafeGetStorageImpl());
    if (tensor.numel() > 0) {
      leaf.storage = static_cast<int>(
          std::ranges::find(storages, storages.back()) - storages.begin());
    }
    return leaf;
  };
  Call call;
  call.outputs.reserve(program.outputs.size());
  for (const Var var : program.outputs) {
    call.outputs.push_back(
        observe(var, "output " + std::to_string(call.outputs.size())));
  }
  call.state.reserve(program.sources.size());
  int inputs = 0;
  int buffers = 0;
  int parameters = 0;
  for (const Source& source : program.sources) {
    if (source.role == Role::kAttribute) continue;
    std::string name = source.nested ? "sub0." : "";
    if (source.role == Role::kInput) {
      name = "input " + std::to_string(inputs++);
    } else if (source.role == Role::kParameter) {
      name += "p" + std::to_string(parameters++);
    } else {
      name += "b" + std::to_string(buffers++);
    }
    call.state.push_back(observe(source.var, std::move(name)));
  }
  return call;
}

}  // namespace xf
