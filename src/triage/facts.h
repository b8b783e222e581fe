// Describes a program as short statements of fact, such as "self:empty" or
// "via=unfold". Triggers and learned support are both made of these.

#ifndef EXPORTFUZZ_SRC_TRIAGE_FACTS_H_
#define EXPORTFUZZ_SRC_TRIAGE_FACTS_H_

#include <string>
#include <vector>

#include "src/eval/evaluate.h"
#include "src/program/program.h"

namespace xf {

// Sorted, each once. Known faults store these words, so they keep their
// meaning from release to release.
using FactSet = std::vector<std::string>;

struct StatementFacts {
  const Op* op = nullptr;
  FactSet facts;
  std::vector<int> storages;  // Of its operands and its result.
  // It has operands, and no input reaches them, so a tracer may just run it.
  bool foldable = false;
};

struct Facts {
  FactSet program;
  std::vector<StatementFacts> statements;

  // Whether two statements touch one storage.
  bool Linked(size_t a, size_t b) const;
};

// Whether the fact is about an argument's value or the call's spelling, and so
// means something only for ops that are called alike.
bool IsAboutTheCall(const std::string& fact);

// Whether most plain programs have the fact, the reducer's among them, so that
// a minimal program having it is no sign that it matters.
bool IsCommonplace(const std::string& fact);

// `evaluation` is that of `program`, and valid.
Facts Describe(const Program& program, const Evaluation& evaluation);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_FACTS_H_
