// Reads and checks a user's file.

#ifndef EXPORTFUZZ_SRC_CHECK_LOAD_H_
#define EXPORTFUZZ_SRC_CHECK_LOAD_H_

#include "src/base/files.h"
#include "src/check/checker.h"
#include "src/eval/evaluate.h"

namespace xf {

struct Loaded {
  Program program;
  Evaluation evaluation;
};

// Throws InputError as "FILE:LINE: cause" unless it parses and is valid.
Loaded LoadProgram(const Path& file, Device device);

// Checks a .xf program or a .py module on the checker's pipelines. Throws
// InputError if it cannot be read, or fails in eager.
std::vector<Result> CheckFile(Checker& checker, const Path& file);
// On some of them.
std::vector<Result> CheckFile(Checker& checker, const Path& file,
                              const Pipelines& pipelines);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CHECK_LOAD_H_
