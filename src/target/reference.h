// What only the C++ evaluation knows about the right results of a program.

#ifndef EXPORTFUZZ_SRC_TARGET_REFERENCE_H_
#define EXPORTFUZZ_SRC_TARGET_REFERENCE_H_

#include "src/program/program.h"
#include "src/target/worker.h"

namespace xf {

// Gives the worker's eager results their margins. Where the program has control
// flow, it gives them their values too, since eager may share export's fault.
void AmendReference(const Program& program, Device device, CheckReply& reply);

// Holds what eager gave on a second device against the C++ evaluation, which
// computes with the CPU's kernels. Random numbers are each device's own.
Verdict HoldAgainstCpu(const Program& program, Device device,
                       const EagerRun& eager);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TARGET_REFERENCE_H_
