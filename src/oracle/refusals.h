// Tells a target's deliberate refusal from its internal error.

#ifndef EXPORTFUZZ_SRC_ORACLE_REFUSALS_H_
#define EXPORTFUZZ_SRC_ORACLE_REFUSALS_H_

#include "src/oracle/observation.h"
#include "src/oracle/pipeline.h"

namespace xf {

// Whether a rule of the pipeline, or of one that it inherits from, covers the
// exception. Whatever no rule covers is an error.
bool IsRefusal(const Pipeline& pipeline, const Failure& failure);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_REFUSALS_H_
