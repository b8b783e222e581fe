// Describes a program as facts.

#ifndef EXPORTFUZZ_SRC_FEATURE_DESCRIBE_H_
#define EXPORTFUZZ_SRC_FEATURE_DESCRIBE_H_

#include <string>
#include <vector>

#include "src/eval/evaluate.h"
#include "src/feature/fact.h"
#include "src/program/program.h"

namespace xf {

struct StatementFacts {
  const Op* op = nullptr;
  FactSet facts;
  std::vector<int> storages;  // Its operands and its result use these.
  // It has operands, and no input reaches them, so a tracer may just run it.
  bool foldable = false;
};

struct Facts {
  FactSet program;
  std::vector<StatementFacts> statements;

  // Whether two statements touch one storage.
  bool Linked(size_t a, size_t b) const;
};

// `evaluation` is that of `program`, and valid.
Facts Describe(const Program& program, const Evaluation& evaluation);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_FEATURE_DESCRIBE_H_
