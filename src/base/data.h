// Finds the files that Bazel ships beside a binary or a test.

#ifndef EXPORTFUZZ_SRC_BASE_DATA_H_
#define EXPORTFUZZ_SRC_BASE_DATA_H_

#include <string_view>

#include "src/base/files.h"

namespace xf {

// `name` is relative to the root of the project. The file may not exist.
Path DataPath(std::string_view name);

// The interpreter whose LibTorch was linked.
Path DefaultPython();

// The interpreter of the project's own environment, which it may install into.
Path OwnPython();

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_BASE_DATA_H_
