// The Python side of the custom ops, whose twins are in eval/builtins.cc.

#ifndef EXPORTFUZZ_SRC_PROGRAM_PYTHON_CUSTOM_H_
#define EXPORTFUZZ_SRC_PROGRAM_PYTHON_CUSTOM_H_

#include <string>

#include "src/program/program.h"

namespace xf {

// Returns the definitions of those that the program uses.
std::string CustomOpDefinitions(const Program& program);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_PYTHON_CUSTOM_H_
