// Runs a program on LibTorch one statement at a time, and refuses any step
// whose result is undefined or inexact.

#ifndef EXPORTFUZZ_SRC_EVAL_MACHINE_H_
#define EXPORTFUZZ_SRC_EVAL_MACHINE_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/eval/tensor_info.h"
#include "src/oracle/observation.h"
#include "src/program/program.h"

namespace xf {

struct StepOutcome {
  std::string rejection;  // Empty if the statement ran.
  // It was rejected, but may have written first: start a new machine.
  bool spoiled = false;
  // It ran as a write, and left every byte as it was.
  bool idle = false;

  bool ok() const { return rejection.empty(); }
};

// Autograd's bookkeeping is dear, and only these make it show.
bool NeedsAutograd(const Source& source);
bool NeedsAutograd(const Statement& statement);
bool NeedsAutograd(const Program& program);

class Machine {
 public:
  // `program` must outlive the machine, and may grow while it runs.
  // Without `autograd`, it must be given nothing that NeedsAutograd.
  Machine(const Program& program, Device device, bool autograd = true);
  Machine(Machine&&) noexcept;
  Machine& operator=(Machine&&) noexcept;
  ~Machine();

  // Makes the inputs of that call, and any state that does not exist yet.
  void BeginCall(int call);
  // Makes a source that was added after BeginCall.
  void Declare(const Source& source);

  // Fills `info` if it is given and the statement runs.
  StepOutcome Step(const Statement& statement, StepInfo* info = nullptr);

  // Like Step, but rejects an idle write, as if it had never run.
  StepOutcome StepUnlessIdle(const Statement& statement);

  // The sizes and dtype that an out= statement produces; empty if it fails.
  std::optional<TensorInfo> ProbeOut(const Statement& statement, DType dtype);

  const TensorInfo& Info(Var var) const;
  bool IsInitialised(Var var) const;
  // Whether it is a tensor, and in scope.
  bool IsUsable(Var var) const;
  // A function may not write to what comes from outside it.
  bool MayWrite(Var var) const;
  size_t BlockDepth() const;
  // Whether a block other than a region is open.
  bool InBody() const;

  // Requires that the outputs be initialised.
  Call Observe() const;

  Device device() const;
  bool mutated_shared() const;
  bool mutated_state() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_MACHINE_H_
