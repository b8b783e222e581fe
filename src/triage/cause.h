// Names what is behind a fault, from the step that has been blamed for it.

#ifndef EXPORTFUZZ_SRC_TRIAGE_CAUSE_H_
#define EXPORTFUZZ_SRC_TRIAGE_CAUSE_H_

#include <string>

#include "src/triage/fault.h"

namespace xf {

// Whether the function itself was seen to go wrong. Otherwise it is only where
// the fault surfaced, or nothing could be told.
bool IsConclusive(const Step& step);

// The key by which faults are grouped: the blamed step and what it did, or the
// message and the frames of an error. It holds nothing of a machine, a line
// number or the program, so a difference has it before it is reduced.
std::string EvidenceOf(const Fault& fault);

// Whether equal evidence is enough to make two faults one. Otherwise it only
// names a stage, and their minimal programs have to tell.
bool TellsCause(const Fault& fault);

// The blamed function's name, and a hash of what tells the cause.
std::string CauseOf(const Fault& fault);

// Returns "NAME-HASH".
std::string Hashed(std::string_view name, std::string_view text);

// Returns the blamed function's name without its class, which Python 3.10 does
// not tell. It is empty if there is no step.
std::string FunctionOf(const Step& step);

// Returns the function that a title may name. A tracer records every op, so it
// is never one.
std::string CulpritOf(const Fault& fault);

// A sentence that names the function and its mistake, or says that no step
// could be told. Code stands in backquotes.
std::string DescribeCause(const Fault& fault);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_CAUSE_H_
