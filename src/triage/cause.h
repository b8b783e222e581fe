// Decides when two differences are the same one.

#ifndef EXPORTFUZZ_SRC_TRIAGE_CAUSE_H_
#define EXPORTFUZZ_SRC_TRIAGE_CAUSE_H_

#include "src/triage/fault.h"

namespace xf {

// The site of every write that an importer does not carry to an alias.
inline constexpr std::string_view kLostWrite =
    "any in-place converter, aliases";

// The site of every `out=` argument that an importer does not write to.
inline constexpr std::string_view kLostOut = "any converter, out=";

// Ends the stage of a fault that shows only when the pipeline's result is run.
inline constexpr std::string_view kWhenRun = ", when its result is run";

// Whether the verdict looks like a fault's: the same kind,
// and for failures and lints the same signature.
bool SameSymptom(Kind kind, const std::string& signature,
                 const Verdict& verdict);

// Whether the signature alone tells the cause: a lint's does, and that of an
// error in one converter. Other errors surface in code that many causes reach.
bool IsToldBySignature(Kind kind, const std::string& signature);

// Whether the minimal fault `b` has the cause of the earlier fault `a`.
bool SameCause(const Fault& a, const Fault& b);

// Adds the hits, pipelines and triggers of another fault with the same cause.
void Absorb(Fault& fault, const Fault& other);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_CAUSE_H_
