// Checks a module that a person wrote in Python, or saved after export.

#ifndef EXPORTFUZZ_SRC_MODEL_MODULE_H_
#define EXPORTFUZZ_SRC_MODEL_MODULE_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "src/base/files.h"
#include "src/target/checker.h"

namespace xf {

struct Module {
  Path file;
  std::string name;  // It names a class, function or instance, if it is given.
};

// Whether it is named as what torch.export.save writes.
bool IsSavedProgram(const Path& file);

// Accepts "FILE.py", "FILE.py:NAME" and "FILE.pt2". Nothing else is ever
// executed.
std::optional<Module> AsModule(const Path& argument);

// Executes the file. Throws InputError if it cannot be read, or fails in eager.
std::vector<Result> CheckModule(Checker& checker, const Module& module,
                                const Pipelines& pipelines, bool diagnose);

// Cuts the model down to the calls that give this result. Returns a module that
// needs only PyTorch, with its own result, or nothing if no part of what the
// model does in eager shows it. `progress` hears each number of calls.
std::optional<std::pair<std::string, Result>> ReduceModule(
    Checker& checker, const Module& module, const Result& result,
    const std::function<void(size_t)>& progress);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_MODEL_MODULE_H_
