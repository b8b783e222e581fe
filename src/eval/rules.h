// The rules that keep undefined and inexact behaviour out of programs. Each
// check returns the rule that is broken, or null.

#ifndef EXPORTFUZZ_SRC_EVAL_RULES_H_
#define EXPORTFUZZ_SRC_EVAL_RULES_H_

#include <c10/util/SmallVector.h>

#include "src/eval/exactness.h"
#include "src/eval/invoke.h"
#include "src/eval/rounding.h"
#include "src/eval/storages.h"

namespace xf {

// The checks of one statement, on either side of running it.
class Rules {
 public:
  struct Operand {
    size_t param;
    Access access;
    Var var;
    at::Tensor tensor;  // For a write through a basic subscript, that part.
  };

  // May throw what LibTorch throws.
  Rules(const Statement& statement, const Environment& environment,
        Storages& storages);

  const char* Before();
  // Also records what the statement left initialised.
  const char* After(const at::Tensor& result);

  bool RequiresGrad() const;

  std::span<const Operand> operands() const {
    return {operands_.data(), operands_.size()};
  }
  // `Before` has read these.
  std::span<const Spread> values() const {
    return {values_.data(), values_.size()};
  }

 private:
  void NarrowToSubscript();
  const char* CheckWrite(const Operand& written) const;
  const char* CheckPositions() const;
  const char* CheckValues();
  const char* CheckArithmetic(std::optional<DType> stated, double positions);
  const char* Read(const at::Tensor& tensor);
  const char* BoundError();
  const char* BoundFunction();
  const char* CarryError(const at::Tensor& destination);
  const char* CheckCopy(const at::Tensor& result);
  bool HasFractionalStepInIntegers() const;
  const char* CheckSequence(const at::Tensor& result) const;
  const char* CheckRestride(const at::Tensor& result) const;
  const char* CheckCasts(const at::Tensor& destination) const;

  const Statement& statement_;
  const Op& op_;
  const Environment& environment_;
  Storages& storages_;
  c10::SmallVector<Operand, 4> operands_;
  c10::SmallVector<Spread, 4> values_;  // What the result is made from.
  std::vector<at::Tensor> inexact_;     // Those of them that have an error.
  double error_ = 0;                    // That of what the statement computes.
  bool drawn_ = false;  // What it computes depends on random numbers.
  std::optional<Float64Reference> reference_;
  Dims sizes_before_;  // Of an out tensor.
  bool may_resize_ = false;
  std::vector<int64_t> reach_;  // Sorted offsets, before a restride.
};

// Whether a tensor that is also seen as another dtype holds only values whose
// bits every backend keeps.
bool HasStableBits(const at::Tensor& tensor);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_RULES_H_
