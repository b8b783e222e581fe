// The native pipeline: a program under LibTorch's Functionalize dispatch key.

#ifndef EXPORTFUZZ_SRC_EVAL_FUNCTIONALIZE_H_
#define EXPORTFUZZ_SRC_EVAL_FUNCTIONALIZE_H_

#include <string>

#include "src/oracle/observation.h"
#include "src/program/program.h"

namespace xf {

// Says why the pipeline skips the program, on any build; empty if it does not.
std::string WhyNotFunctionalized(const Program& program);

// Makes both calls of a valid program. A crash in LibTorch ends the process.
PipelineRun RunFunctionalized(const Program& program, Device device);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_FUNCTIONALIZE_H_
