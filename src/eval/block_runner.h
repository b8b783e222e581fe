// Runs blocks for a machine that gets one statement at a time.
//
// A body runs once as it arrives: both branches of a `cond`, and the first
// round of a loop. A function has no side effects, so that is harmless even if
// it should not run. The `end` then makes the other rounds, and picks the
// result.

#ifndef EXPORTFUZZ_SRC_EVAL_BLOCK_RUNNER_H_
#define EXPORTFUZZ_SRC_EVAL_BLOCK_RUNNER_H_

#include <map>
#include <set>
#include <stdexcept>
#include <vector>

#include "src/eval/invoke.h"
#include "src/eval/rules.h"
#include "src/eval/storages.h"
#include "src/eval/tensor_info.h"

namespace xf {

// The statement breaks a rule of blocks.
class BrokenRule : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class BlockRunner {
 public:
  class Host {
   public:
    virtual ~Host() = default;
    // Throws BrokenRule if the statement is invalid.
    virtual void Repeat(const Statement& statement) = 0;
    virtual void Define(Var var, at::Tensor tensor) = 0;
    virtual const TensorInfo& Info(Var var) const = 0;
  };

  BlockRunner(Host& host, Environment& environment, Storages& storages)
      : host_(host), environment_(environment), storages_(storages) {}

  size_t Depth() const { return blocks_.size(); }
  bool InFunction() const;
  // Whether any block but a region is open.
  bool InBody() const;
  bool IsInScope(Var var) const {
    return hidden_.empty() || !hidden_.contains(var);
  }
  bool MayWrite(Var var) const;

  // These three throw BrokenRule.
  void Admit(const Statement& statement, const Rules& rules);
  void Mark(const Statement& marker);
  // For each statement that has run, markers included.
  void Note(const Statement& statement);

 private:
  struct Block {
    Statement opener;
    Modes outer_modes;
    std::optional<Statement> carry;
    std::vector<Statement> body;
    int first_own_storage = 0;
    std::map<int, Var> outer;  // Each storage from outside has one way in.
    at::Tensor first_branch;
    bool repeating = false;
  };

  bool MixesAutocasts() const;
  bool IsOuter(const Block& block, Var var) const;
  void Open(const Statement& opener);
  void OpenRegion(const Statement& opener);
  void Carry(const Statement& carry);
  void BeginRound(int64_t round, const at::Tensor& carried);
  at::Tensor Returned(const Statement& marker);
  int64_t Rounds(const Statement& opener) const;
  at::Tensor FinishLoop(const Statement& end);
  void Close(const Statement& end);
  void HideLocals();

  Host& host_;
  Environment& environment_;
  Storages& storages_;
  std::vector<Block> blocks_;
  std::set<Var> hidden_;
  int64_t work_ = 0;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_BLOCK_RUNNER_H_
