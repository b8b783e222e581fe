// Rules about tensors as Python objects, which the printed module relies on.

#ifndef EXPORTFUZZ_SRC_EVAL_OBJECT_RULES_H_
#define EXPORTFUZZ_SRC_EVAL_OBJECT_RULES_H_

#include <set>
#include <vector>

#include "src/eval/rules.h"
#include "src/eval/tensor_info.h"

namespace xf {

struct ObjectRules {
  // Returns the rule that is broken, or null.
  const char* Check(const Statement& statement, const Rules& rules) const;

  const Program& program;
  const std::vector<TensorInfo>& infos;  // By variable id.
  std::vector<Var> state = {};
  std::set<Var> numbers = {};
  bool has_subclass = false;
  bool reshaped = false;  // An in-place metadata op has run.

 private:
  const TensorInfo& Info(Var var) const { return infos.at(var.id); }
  bool IsState(const TensorInfo& info) const;
  const char* CheckNumbers(const Statement& statement) const;
  const char* CheckAssignment(const Statement& statement,
                              const Rules& rules) const;
  const char* CheckObjects(const Statement& statement,
                           const Rules& rules) const;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_OBJECT_RULES_H_
