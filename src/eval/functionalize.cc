#include "src/eval/functionalize.h"

#include <ATen/FunctionalTensorWrapper.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include "src/eval/invoke.h"
#include "src/eval/memory.h"
#include "src/eval/observe.h"

namespace xf {
namespace {

namespace functional = at::functionalization::impl;

// `real` holds the sources before the call, and the outputs too after it.
void MakeCall(const Program& program, Environment& real) {
  Environment wrapped = real;
  for (const Source& source : program.sources) {
    wrapped.Bind(source.var,
                 functional::to_functional_tensor(real[source.var]));
  }
  // Views stay views, as they do in torch.export.
  const functional::FunctionalizationReapplyViewsGuard views(true);
  {
    const c10::impl::IncludeDispatchKeyGuard key(
        c10::DispatchKey::Functionalize);
    for (const Statement& statement : program.statements) {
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
}

}  // namespace

PipelineRun RunFunctionalized(const Program& program, Device device) {
  PipelineRun run;
  if (program.UsesSubclass()) {
    run.skipped = "tensor subclasses exist only in Python";
    return run;
  }
  PrepareLibTorch();
  Environment state(device);
  try {
    for (const int call : {0, 1}) {
      for (const Source& source : program.sources) {
        if (call == 0 || !source.IsState()) {
          state.Bind(source.var, MakeSource(program, source, call, state));
        }
      }
      Environment after = state;
      MakeCall(program, after);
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
