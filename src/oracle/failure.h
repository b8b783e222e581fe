// Turns an exception, a crash or a hang of the target into a verdict.

#ifndef EXPORTFUZZ_SRC_ORACLE_FAILURE_H_
#define EXPORTFUZZ_SRC_ORACLE_FAILURE_H_

#include <string>
#include <string_view>

#include "src/oracle/observation.h"
#include "src/oracle/pipeline.h"
#include "src/oracle/verdict.h"

namespace xf {

// `unsupported` if one of the pipeline's refusal rules covers it, and otherwise
// `differs` as a crash, a hang or an error.
Verdict JudgeFailure(const Pipeline& pipeline, const Failure& failure);

// The message's first line without what varies between programs: numbers,
// dtypes, quoted names, lists and paths.
std::string Scrub(std::string_view message);

// Whether another process may be to blame, since the GPU's memory is shared.
bool IsOutOfGpuMemory(const Failure& failure);

// Whether this place of PyTorch only hands a call on to any op or module, so
// that an error there says nothing of the cause.
bool OnlyForwards(const CodeSite& site);

// The function of the target that raised, or in which the process died.
Step RaisingStep(const Failure& failure);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_FAILURE_H_
