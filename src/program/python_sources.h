// Prints the code that makes a program's inputs and state.

#ifndef EXPORTFUZZ_SRC_PROGRAM_PYTHON_SOURCES_H_
#define EXPORTFUZZ_SRC_PROGRAM_PYTHON_SOURCES_H_

#include <string>

#include "src/program/spelling.h"

namespace xf {

// `names` has bare names, and `root` has them as M.forward writes them.
struct ModuleScope {
  ModuleScope(const Program& program, Device device);
  PythonScope names;
  PythonScope root;
};

// Returns the parameters of M.forward after `self`, each with its comma.
std::string PythonParameters(const Program& program, const ModuleScope& scope);

// Returns the body of inputs() or inputs2().
std::string PythonInputs(const Program& program, const ModuleScope& scope,
                         int call);

// Returns the lines of the constructor that register state.
std::string PythonState(const Program& program, const ModuleScope& scope);

// Returns the definition of DYNAMIC, if the program needs one.
std::string PythonDynamic(const Program& program, const ModuleScope& scope);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_PYTHON_SOURCES_H_
