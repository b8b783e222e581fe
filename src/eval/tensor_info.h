// What the evaluator knows about tensors, in terms that need no LibTorch.

#ifndef EXPORTFUZZ_SRC_EVAL_TENSOR_INFO_H_
#define EXPORTFUZZ_SRC_EVAL_TENSOR_INFO_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "src/program/value.h"

namespace xf {

struct TensorInfo {
  DType dtype = DType::kFloat32;
  Dims sizes;
  Dims strides;
  int64_t offset = 0;
  int64_t count = 0;
  int storage = -1;   // Equal for tensors that share one.
  int identity = -1;  // Equal for two names of the same tensor object.
  bool contiguous = true;
  bool overlapping = false;  // Some elements share memory.
  bool host = false;         // On the CPU while another device is under test.
  bool requires_grad = false;
  bool subclass = false;
  bool from_data = false;  // A tracer cannot know its sizes.

  int64_t rank() const { return std::ssize(sizes); }
};

// One statement, as it ran in the first call.
struct StepInfo {
  struct Operand {
    size_t param;
    Var var;
    TensorInfo before;
  };
  std::vector<Operand> operands;  // Tensors only, without properties.
  std::optional<TensorInfo> result;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_TENSOR_INFO_H_
