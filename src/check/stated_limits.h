// Refusals that only the program, and not the message, shows to be deliberate.

#ifndef EXPORTFUZZ_SRC_CHECK_STATED_LIMITS_H_
#define EXPORTFUZZ_SRC_CHECK_STATED_LIMITS_H_

#include <algorithm>

#include "src/base/text.h"
#include "src/oracle/verdict.h"
#include "src/program/program.h"

namespace xf {

// Functionalization freezes a storage after set_ in order to forbid later
// writes. The same words without a set_ have been a fault.
inline Verdict AllowStatedLimits(const Program& program, Verdict verdict) {
  const bool frozen = verdict.kind == Kind::kError &&
                      Contains(verdict.detail, "frozen storage");
  if (!frozen ||
      std::ranges::none_of(program.statements, [](const Statement& s) {
        return s.op->Stem() == "set_";
      })) {
    return verdict;
  }
  return {.outcome = Outcome::kUnsupported,
          .detail = verdict.detail,
          .refused = {"set_"}};
}

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CHECK_STATED_LIMITS_H_
