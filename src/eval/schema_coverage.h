// Holds the op table against the schemas of the linked LibTorch.

#ifndef EXPORTFUZZ_SRC_EVAL_SCHEMA_COVERAGE_H_
#define EXPORTFUZZ_SRC_EVAL_SCHEMA_COVERAGE_H_

#include <optional>
#include <string>
#include <vector>

#include "src/program/op.h"

namespace xf {

struct OpCoverage {
  std::string name;   // As the table would name it.
  std::string group;  // "view", "creation" or "conversion".
  bool covered = false;
  std::string reason;  // If it is excluded.
};

// Every public ATen overload of the three groups, by group and then by name.
std::vector<OpCoverage> SchemaCoverage();

// The argument names of the op's schema; empty if LibTorch has no such op.
std::optional<std::vector<std::string>> SchemaArguments(const Op& op);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_SCHEMA_COVERAGE_H_
