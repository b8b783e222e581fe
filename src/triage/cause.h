// Decides when two differences are the same one.

#ifndef EXPORTFUZZ_SRC_TRIAGE_CAUSE_H_
#define EXPORTFUZZ_SRC_TRIAGE_CAUSE_H_

#include "src/triage/fault.h"

namespace xf {

// The site of every write that an importer does not carry to an alias.
inline constexpr std::string_view kLostWrite =
    "any in-place converter, aliases";

// Whether the verdict looks like a fault's: the same kind,
// and for failures and lints the same signature.
bool SameSymptom(Kind kind, const std::string& signature,
                 const Verdict& verdict);

// Whether the signature alone tells the cause.
bool IsToldBySignature(Kind kind);

// Whether the minimal fault `b` has the cause of the earlier fault `a`.
bool SameCause(const Fault& a, const Fault& b);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_CAUSE_H_
