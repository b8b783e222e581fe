// Writes one statement as Python, in one of its op's spellings.

#ifndef EXPORTFUZZ_SRC_PROGRAM_SPELLING_H_
#define EXPORTFUZZ_SRC_PROGRAM_SPELLING_H_

#include <set>
#include <string>
#include <vector>

#include "src/program/program.h"

namespace xf {

// Whether that spelling can express all of the statement's arguments.
bool CanSpell(const Statement& statement, size_t spelling);

// The first spelling that can, or the last if none can.
size_t CanonicalSpelling(const Statement& statement);

// What the Python around a statement has set up.
struct PythonScope {
  std::vector<std::string> names;  // An expression for each variable id.
  Device device = Device::kCpu;
  Flavor flavor = Flavor::kPassthrough;
  std::set<Var> numbers = {};  // These inputs are Python numbers.
};

std::string PythonValue(const Value& value, const PythonScope& scope);

// Returns the values with commas between them.
std::string PythonItems(const List& list, const PythonScope& scope);

// Requires CanSpell(statement, statement.spelling).
std::string PythonStatement(const Statement& statement,
                            const PythonScope& scope);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_SPELLING_H_
