// Names what is behind a fault, from the step that has been blamed for it.

#ifndef EXPORTFUZZ_SRC_TRIAGE_CAUSE_H_
#define EXPORTFUZZ_SRC_TRIAGE_CAUSE_H_

#include <string>

#include "src/triage/fault.h"

namespace xf {

// Whether the function itself was seen to go wrong. Otherwise it is only where
// the fault surfaced, or nothing could be told.
bool IsConclusive(const Step& step);

// The blamed function's name and a hash of what it did. It holds nothing of a
// machine, a line number or a campaign, and where a step was told, nothing of
// the program or of the symptom.
std::string CauseOf(const Fault& fault);

// For a fault that evidence has kept apart from another with the same cause.
std::string DistinctCause(const Fault& fault);

// A sentence that names the function and its mistake, or says that no step
// could be told. Code stands in backquotes.
std::string DescribeCause(const Fault& fault);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_CAUSE_H_
