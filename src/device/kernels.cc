// Gives sim every kernel that the CPU has.

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include <span>
#include <string>

#include "src/device/host_twins.h"
#include "src/device/mixing.h"

namespace xf {
namespace {

void RunOnHost(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const size_t arity = op.schema().arguments().size();
  CheckMixing(op, torch::jit::last(*stack, arity));

  HostTwins twins;
  for (c10::IValue& argument : std::span(*stack).last(arity)) {
    argument = twins.ToHost(argument);
  }
  try {
    op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
  } catch (...) {
    // On the CPU, an `out` that was resized before the error stays resized.
    twins.WriteBack();
    throw;
  }
  twins.WriteBack();
  for (c10::IValue& result :
       std::span(*stack).last(op.schema().returns().size())) {
    result = twins.ToSim(result);
  }
}

torch::CppFunction HostKernel() {
  return torch::CppFunction::makeFromBoxedFunction<&RunOnHost>();
}

// LibTorch's generic copy_, which some kernels call directly, ends here.
at::Tensor CopyFrom(const at::Tensor& source, const at::Tensor& destination,
                    bool non_blocking) {
  return destination.copy_(source, non_blocking);
}

// A fallback alone would lose to the composite kernel that many ops have beside
// their CPU one, and the two differ in their checks and in their strides.
TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    if (!name.name.starts_with("aten::")) continue;
    const auto op = dispatcher.findSchema(name);
    if (op && (op->hasKernelForDispatchKey(c10::DispatchKey::CPU) ||
               name == c10::OperatorName("aten::copy_", "") ||
               name == c10::OperatorName("aten::convolution", ""))) {
      library.impl(c10::toString(name).c_str(), HostKernel());
    }
  }
  library.impl("_copy_from", &CopyFrom);
}

// Ops of other namespaces, which may be defined later.
TORCH_LIBRARY_IMPL(_, PrivateUse1, library) { library.fallback(HostKernel()); }

}  // namespace
}  // namespace xf
