// Runs one statement on LibTorch, with no check of its own.

#ifndef EXPORTFUZZ_SRC_EVAL_INVOKE_H_
#define EXPORTFUZZ_SRC_EVAL_INVOKE_H_

#include <ATen/core/TensorBody.h>

#include <vector>

#include "src/program/program.h"

namespace xf {

// What the open regions have switched on.
struct Modes {
  bool grad = true;
  bool inference = false;
  std::optional<DType> autocast;
};

// The tensors of a running program.
struct Environment {
  // The simulated device stands in for every device but the CPU.
  explicit Environment(Device under_test)
      : device(under_test == Device::kCpu ? c10::Device(c10::kCPU)
                                          : c10::Device(c10::kPrivateUse1, 0)) {
  }

  const at::Tensor& operator[](Var var) const { return tensors.at(var.id); }
  bool IsBound(Var var) const {
    return var.id < std::ssize(tensors) && tensors[var.id].defined();
  }
  void Bind(Var var, at::Tensor tensor) {
    if (var.id >= std::ssize(tensors)) tensors.resize(var.id + 8);
    tensors[var.id] = std::move(tensor);
  }

  // These throw c10::Error if the value has another type.
  const at::Tensor& TensorOf(const Value& value) const;
  int64_t IntegerOf(const Value& value) const;
  c10::Scalar ScalarOf(const Value& value) const;
  c10::ScalarType DTypeOf(const Value& value) const;
  c10::Device DeviceOf(const Value& value) const;

  c10::Device device;
  std::vector<at::Tensor> tensors;  // By variable id.
  Modes modes;
  // This call has added these to the caller's dict and list.
  at::Tensor stored;
  std::vector<at::Tensor> appended;
};

// Makes a source as the printed Python does. Its base must be bound already.
at::Tensor MakeSource(const Program& program, const Source& source, int call,
                      const Environment& environment);

// Whether Invoke gives the op its whole meaning, under any dispatch key.
bool NeedsOnlyLibTorch(const Op& op);

// The result, which is undefined for ops that return nothing. Throws what
// LibTorch throws.
at::Tensor Invoke(const Statement& statement, const Environment& environment);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_INVOKE_H_
