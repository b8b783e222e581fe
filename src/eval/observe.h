// Copies out what a call left behind.

#ifndef EXPORTFUZZ_SRC_EVAL_OBSERVE_H_
#define EXPORTFUZZ_SRC_EVAL_OBSERVE_H_

#include "src/eval/invoke.h"
#include "src/eval/storages.h"
#include "src/oracle/observation.h"

namespace xf {

// Leaves are named as the worker names them. `storages` has their errors.
Call ObserveCall(const Program& program, const Environment& environment,
                 Storages* storages = nullptr);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_OBSERVE_H_
