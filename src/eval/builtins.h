// The ops that PyTorch implements in its Python bindings rather than in ATen.

#ifndef EXPORTFUZZ_SRC_EVAL_BUILTINS_H_
#define EXPORTFUZZ_SRC_EVAL_BUILTINS_H_

#include "src/eval/invoke.h"

namespace xf {

at::Tensor InvokeBuiltin(const Statement& statement,
                         const Environment& environment);

// `tensor[indices]`.
at::Tensor Subscript(const at::Tensor& tensor, const Value& indices,
                     const Environment& environment);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_BUILTINS_H_
