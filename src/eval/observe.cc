#include "src/eval/observe.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/eval/elements.h"
#include "src/program/signature.h"

namespace xf {
namespace {

class Observer {
 public:
  explicit Observer(Storages* storages) : storages_(storages) {}

  Leaf operator()(const at::Tensor& tensor, std::string name) {
    Leaf leaf = Observe(tensor);
    leaf.name = std::move(name);
    // Both sides of a comparison may be off.
    if (storages_ != nullptr) leaf.margin = 2 * storages_->Of(tensor).error;
    seen_.push_back(tensor.storage().unsafeGetStorageImpl());
    if (tensor.numel() > 0)
      leaf.storage = static_cast<int>(std::ranges::find(seen_, seen_.back()) -
                                      seen_.begin());
    return leaf;
  }

 private:
  Storages* storages_;
  c10::SmallVector<const c10::StorageImpl*, 16> seen_;
};

std::string NameOfPassed(const Program& program, const Source& input) {
  const std::string name = VarNames(program)[input.var.id];
  if (input.passing == Passing::kKeyword) return "input " + name;
  const Signature signature(program);
  return fmt::format("input {}{}", signature.Position(input.passing),
                     signature.Key(input, name));
}

void AddGainedState(const Program& program, const Environment& environment,
                    Observer& observe, std::vector<Leaf>& state) {
  const Signature signature(program);
  if (environment.stored.defined())
    state.push_back(observe(environment.stored,
                            fmt::format("input {}['stored']",
                                        signature.Position(Passing::kInDict))));
  size_t index = signature.Inputs(Passing::kInList).size();
  for (const at::Tensor& item : environment.appended)
    state.push_back(observe(
        item, fmt::format("input {}[{}]", signature.Position(Passing::kInList),
                          index++)));
  for (const Statement& statement : program.statements) {
    if (statement.op->name == "lazy_buffer" && statement.result)
      state.push_back(observe(environment[*statement.result],
                              VarNames(program)[statement.result->id]));
  }
}

}  // namespace

Call ObserveCall(const Program& program, const Environment& environment,
                 Storages* storages) {
  Observer observe(storages);
  Call call;
  call.outputs.reserve(program.outputs.size());
  for (const Var var : program.outputs)
    call.outputs.push_back(observe(
        environment[var], "output " + std::to_string(call.outputs.size())));
  call.state.reserve(program.sources.size());
  int inputs = 0;
  int buffers = 0;
  int parameters = 0;
  for (const Source& source : program.sources) {
    if (source.role == Role::kAttribute) continue;
    std::string name = source.nested ? "sub0." : "";
    if (source.passing != Passing::kPositional) {
      name = NameOfPassed(program, source);
    } else if (source.role == Role::kInput) {
      name = "input " + std::to_string(inputs++);
    } else if (source.role == Role::kParameter) {
      name += "p" + std::to_string(parameters++);
    } else {
      name += "b" + std::to_string(buffers++);
    }
    if (!source.number)
      call.state.push_back(observe(environment[source.var], std::move(name)));
  }
  if (program.Uses(Family::kState))
    AddGainedState(program, environment, observe, call.state);
  return call;
}

}  // namespace xf
