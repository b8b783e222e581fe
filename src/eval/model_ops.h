// The ops of program/ops_model.cc that have no ATen overload, but for markers.

#ifndef EXPORTFUZZ_SRC_EVAL_MODEL_OPS_H_
#define EXPORTFUZZ_SRC_EVAL_MODEL_OPS_H_

#include "src/eval/invoke.h"

namespace xf {

at::Tensor InvokeModelOp(const Statement& statement,
                         const Environment& environment);

// Changes which tensors the module and the caller's containers hold, if the
// statement does. Returns the variable that it has rebound, if any.
std::optional<Var> ApplyAssignment(const Statement& statement,
                                   Environment& environment);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_MODEL_OPS_H_
