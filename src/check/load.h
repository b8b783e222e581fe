// Reads a program from a user's file.

#ifndef EXPORTFUZZ_SRC_CHECK_LOAD_H_
#define EXPORTFUZZ_SRC_CHECK_LOAD_H_

#include "src/base/files.h"
#include "src/eval/evaluate.h"

namespace xf {

struct Loaded {
  Program program;
  Evaluation evaluation;
};

// Throws InputError as "FILE:LINE: cause" unless it parses and is valid.
Loaded LoadProgram(const Path& file, Device device);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CHECK_LOAD_H_
