// The native pipeline: a program under LibTorch's Functionalize dispatch key.

#ifndef EXPORTFUZZ_SRC_EVAL_FUNCTIONALIZE_H_
#define EXPORTFUZZ_SRC_EVAL_FUNCTIONALIZE_H_

#include "src/oracle/observation.h"
#include "src/program/program.h"

namespace xf {

// Makes both calls of a valid program. A crash in LibTorch ends the process.
PipelineRun RunFunctionalized(const Program& program, Device device);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_FUNCTIONALIZE_H_
