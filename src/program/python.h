// Prints a program as a Python module: class M, inputs(), and where they are
// needed inputs2() and the constants of docs/architecture.md. It imports only
// torch.

#ifndef EXPORTFUZZ_SRC_PROGRAM_PYTHON_H_
#define EXPORTFUZZ_SRC_PROGRAM_PYTHON_H_

#include <map>
#include <string>

#include "src/program/program.h"

namespace xf {

// Starts with `import torch`.
std::string PrintPython(const Program& program, Device device);

// For each line of that text which is a statement, the statement's index.
std::map<int, size_t> StatementsByLine(const Program& program, Device device);

// The statements alone, on one line.
std::string PrintOneLine(const Program& program, Device device);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_PYTHON_H_
