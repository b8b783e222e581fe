#include "src/eval/functionalize.h"

#include <ATen/FunctionalTensorWrapper.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <algorithm>
#include <cstdlib>

#include "src/eval/invoke.h"
#include "src/eval/memory.h"
#include "src/eval/observe.h"

namespace xf {
namespace {

namespace functional = at::functionalization::impl;

// Functionalize first tries each write on meta tensors, only to reject bad
// shapes. Many meta kernels are registered from Python and so are missing here,
// and valid programs need no such check. Its one switch is in the environment,
// where it is off outside this guard, so that no worker inherits it.
class SkipMetaChecks {
 public:
  SkipMetaChecks() { Switch() = '1'; }
  SkipMetaChecks(const SkipMetaChecks&) = delete;
  SkipMetaChecks& operator=(const SkipMetaChecks&) = delete;
  ~SkipMetaChecks() { Switch() = '0'; }

 private:
  static char& Switch() {
    static char entry[] = "TORCH_DISABLE_FUNCTIONALIZATION_META_REFERENCE=0";
    [[maybe_unused]] static const int kInstalled = putenv(entry);
    return entry[sizeof entry - 2];
  }
};

// A limit that functionalization documents.
bool ResizesView(const Statement& statement, const Environment& wrapped) {
  if (statement.op->family != Family::kMetadata ||
      !statement.op->name.starts_with("resize"))
    return false;
  const at::Tensor& self = wrapped.TensorOf(statement.args[0]);
  return functional::isFunctionalTensor(self) &&
         !functional::isBaseTensor(self);
}

// False if the program is beyond those limits. `real` holds the sources before
// the call, and the outputs too after it.
bool MakeCall(const Program& program, Environment& real) {
  Environment wrapped = real;
  for (const Source& source : program.sources) {
    wrapped.Bind(source.var,
                 source.same && source.base
                     ? wrapped[*source.base]
                     : functional::to_functional_tensor(real[source.var]));
  }
  // Views stay views, as they do in torch.export.
  const functional::FunctionalizationReapplyViewsGuard views(true);
  {
    const c10::impl::IncludeDispatchKeyGuard key(
        c10::DispatchKey::Functionalize);
    for (const Statement& statement : program.statements) {
      if (ResizesView(statement, wrapped)) return false;
      at::Tensor result = Invoke(statement, wrapped);
      if (statement.result) wrapped.Bind(*statement.result, std::move(result));
    }
  }
  const auto unwrap = [&](Var var) {
    functional::sync(wrapped[var]);
    return functional::from_functional_tensor(wrapped[var], false);
  };
  for (const Var output : program.outputs) real.Bind(output, unwrap(output));
  for (const Source& source : program.sources)
    real.Bind(source.var, unwrap(source.var));
  return true;
}

}  // namespace

std::string WhyNotFunctionalized(const Program& program) {
  if (program.UsesSubclass()) return "tensor subclasses exist only in Python";
  if (program.calls != 2 ||
      !std::ranges::all_of(program.statements, [](const Statement& each) {
        return NeedsOnlyLibTorch(*each.op);
      }))
    return "blocks, custom ops, rebinding and more calls need Python";
  if (program.Uses(Math::kDraws))
    return "functionalization does not keep the random stream";
  return "";
}

PipelineRun RunFunctionalized(const Program& program, Device device) {
  if (std::string reason = WhyNotFunctionalized(program); !reason.empty())
    return {.skipped = std::move(reason)};
  PipelineRun run;
  PrepareLibTorch();
  const SkipMetaChecks skip;
  // Autograd stays on, dear as it is: composite ops such as type_as decompose
  // there, and below it they would lose their aliasing.
  run.calls.reserve(2);
  Environment state(device);
  try {
    for (const int call : {0, 1}) {
      for (const Source& source : program.sources) {
        if (call == 0 || !source.IsState()) {
          state.Bind(source.var, MakeSource(program, source, call, state));
        }
      }
      Environment after = state;
      if (!MakeCall(program, after))
        return {.skipped =
                    "it resizes a view, which functionalization cannot do"};
      run.calls.push_back(ObserveCall(program, after));
      // Copied back rather than replaced, so that state keeps its layout.
      for (const Source& source : program.sources) {
        const at::Tensor& kept = state[source.var];
        if (call == 0 && source.IsState() && !kept.is_same(after[source.var])) {
          kept.copy_(after[source.var].clone());
        }
      }
    }
  } catch (const c10::Error& error) {
    run.failure = {.type = "RuntimeError",
                   .message = error.msg(),
                   .stage = "functionalize"};
  } catch (const std::exception& error) {
    run.failure = {.type = "RuntimeError",
                   .message = error.what(),
                   .stage = "functionalize"};
  }
  return run;
}

}  // namespace xf
