// The Python definition of a program's tensor subclass, which is called Sub.

#ifndef EXPORTFUZZ_SRC_PROGRAM_PYTHON_SUBCLASS_H_
#define EXPORTFUZZ_SRC_PROGRAM_PYTHON_SUBCLASS_H_

#include <string_view>

#include "src/program/program.h"

namespace xf {

std::string_view SubclassDefinition(Flavor flavor);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_PYTHON_SUBCLASS_H_
