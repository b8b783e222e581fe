// Tells which known fault a result of `check` is.

#ifndef EXPORTFUZZ_SRC_TRIAGE_RECOGNISE_H_
#define EXPORTFUZZ_SRC_TRIAGE_RECOGNISE_H_

#include <string>

#include "src/triage/known.h"

namespace xf {

// A program is held against the triggers. A model has no facts for those, so it
// needs the fault's own message, frame and op, or its blamed step and mistake.
// Returns null if there is no such fault, or if two causes would fit.
const Fault* Recognise(const KnownFaults& known, Checker& checker,
                       const Path& file, const Result& result);

// Returns sentences with its id, its cause, and its workaround if it has one.
std::string DescribeKnown(const Fault& fault);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_RECOGNISE_H_
