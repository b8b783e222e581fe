// Finds the files and interpreters that belong with this binary, whether Bazel
// built it here or pip installed it.

#ifndef EXPORTFUZZ_SRC_BASE_DATA_H_
#define EXPORTFUZZ_SRC_BASE_DATA_H_

#include <string>
#include <string_view>
#include <vector>

#include "src/base/files.h"

namespace xf {

// `name` is relative to the root of the project. The file may not exist.
Path DataPath(std::string_view name);

// Whether it came from a wheel.
bool IsInstalled();

// What starts it again, before any arguments.
std::vector<std::string> OwnCommand();

// The interpreter whose LibTorch this process uses.
Path DefaultPython();

// The interpreter of the project's own environment, which it may install into.
// Empty if it is installed: that environment is the user's.
Path OwnPython();

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_BASE_DATA_H_
