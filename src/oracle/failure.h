// Tells a target's deliberate refusal from its internal error.

#ifndef EXPORTFUZZ_SRC_ORACLE_FAILURE_H_
#define EXPORTFUZZ_SRC_ORACLE_FAILURE_H_

#include <string>
#include <string_view>

#include "src/oracle/observation.h"
#include "src/oracle/verdict.h"

namespace xf {

// `unsupported`, or `differs` as a crash, a hang or an error. It goes by the
// message and by the statement that raised, never by the exception's type.
Verdict JudgeFailure(const Failure& failure);

// The message's first line without what varies between programs: numbers,
// dtypes, quoted names, lists and paths.
std::string Scrub(std::string_view message);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_FAILURE_H_
