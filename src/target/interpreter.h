// Asks about, and installs into, a Python environment without a running worker.

#ifndef EXPORTFUZZ_SRC_TARGET_INTERPRETER_H_
#define EXPORTFUZZ_SRC_TARGET_INTERPRETER_H_

#include <string>
#include <vector>

#include "src/base/files.h"
#include "src/base/process.h"
#include "src/oracle/pipeline.h"

namespace xf {

// The real path of its libtorch_cpu.so, found without importing torch; empty
// if it has none.
std::string LibTorchOf(const Path& python, const Heartbeat& heartbeat);

// Has the worker declare a pipeline that is not built in: FILE.py, which is
// executed, or relax+PASS+PASS. Throws InputError as "FILE:LINE: cause".
const Pipeline& DeclarePipeline(const Path& python, const std::string& spec);

// Installs the packages if `python` is the project's own interpreter, and says
// whether it did. A user's environment is never changed.
bool InstallIfOwn(const Path& python, const std::vector<std::string>& packages,
                  const Heartbeat& heartbeat);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TARGET_INTERPRETER_H_
