// An op with facts: what a pipeline is counted as trying, taking or refusing.

#ifndef EXPORTFUZZ_SRC_FEATURE_FORM_H_
#define EXPORTFUZZ_SRC_FEATURE_FORM_H_

#include <string>
#include <vector>

#include "src/feature/describe.h"

namespace xf {

struct Form {
  const Op* op = nullptr;  // Null stands for any op.
  FactSet facts = {};
  bool of_module = false;  // The facts are then the whole program's.

  static Form Spelled(const Op& op, const std::string& spelling) {
    return {&op, {{Topic::kSpelling, spelling}}};
  }
  // Whether it is an op with nothing said of it but perhaps its spelling.
  bool IsWholeOp() const {
    return op != nullptr &&
           (facts.empty() ||
            (facts.size() == 1 && facts[0].topic == Topic::kSpelling));
  }

  auto operator<=>(const Form&) const = default;
  struct Hash {
    size_t operator()(const Form& form) const;
  };
};

// Returns the forms that a refusal of the statement could be about.
std::vector<Form> FormsOf(const StatementFacts& statement);
// Returns those of the module and of its statements, sorted and once each.
std::vector<Form> FormsOf(const Facts& facts, bool with_foldable);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_FEATURE_FORM_H_
