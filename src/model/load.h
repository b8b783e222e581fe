// Reads and checks a user's file.

#ifndef EXPORTFUZZ_SRC_MODEL_LOAD_H_
#define EXPORTFUZZ_SRC_MODEL_LOAD_H_

#include "src/base/files.h"
#include "src/eval/evaluate.h"
#include "src/target/baseline.h"
#include "src/target/checker.h"

namespace xf {

struct Loaded {
  Program program;
  Evaluation evaluation;
};

// Throws InputError as "FILE:LINE: cause" unless it parses and is valid. A
// finding's folder stands for its program.
Loaded LoadProgram(const Path& path, Device device);

// Checks a .xf program, a .py module, FILE.py:NAME or a .pt2 file on the
// checker's pipelines. Throws InputError if it cannot be read, or fails in
// eager.
std::vector<Result> CheckFile(Checker& checker, const Path& file);
// Checks it on only these of the checker's pipelines.
std::vector<Result> CheckFile(Checker& checker, const Path& file,
                              const Pipelines& pipelines);

// Holds each of the results that CheckFile gave for `file` against the
// baseline.
std::vector<BaselineResult> CompareFile(Baseline& baseline, const Path& file,
                                        const std::vector<Result>& results);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_MODEL_LOAD_H_
