// Prints a program's statements, with their blocks and child modules.

#ifndef EXPORTFUZZ_SRC_PROGRAM_PYTHON_FORWARD_H_
#define EXPORTFUZZ_SRC_PROGRAM_PYTHON_FORWARD_H_

#include <string>

#include "src/program/python_sources.h"

namespace xf {

struct PythonForward {
  std::string body;     // It is that of M.forward, without the `return`.
  std::string classes;  // These are the child modules that the body calls.
  std::string members;  // These lines of the constructor make them.
};

// With `numbered`, each statement's line begins with "#" and its index.
PythonForward PrintForward(const Program& program, const ModuleScope& scope,
                           bool numbered);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_PYTHON_FORWARD_H_
