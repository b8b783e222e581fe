// The verdict of the in-process functionalize pipeline.

#ifndef EXPORTFUZZ_SRC_CHECK_NATIVE_H_
#define EXPORTFUZZ_SRC_CHECK_NATIVE_H_

#include "src/base/process.h"
#include "src/oracle/observation.h"
#include "src/oracle/verdict.h"
#include "src/program/program.h"

namespace xf {

// A crash in LibTorch ends this process.
Verdict CheckNatively(const Program& program, const EagerRun& eager,
                      Device device);

// In a forked child, so that a crash or a hang is a verdict.
Verdict CheckNativelyInChild(const Program& program, const EagerRun& eager,
                             Device device, Seconds timeout);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CHECK_NATIVE_H_
