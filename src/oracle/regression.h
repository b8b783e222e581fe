// Holds a verdict against the verdict of an older build, the baseline.

#ifndef EXPORTFUZZ_SRC_ORACLE_REGRESSION_H_
#define EXPORTFUZZ_SRC_ORACLE_REGRESSION_H_

#include <cstdint>

#include "src/oracle/verdict.h"

namespace xf {

enum class Change : uint8_t {
  kUnknown,  // There is no baseline, or it cannot run the pipeline.
  kNone,
  kOther,  // The builds disagree, but by the rule below nothing got worse.
  kRegression,
};

// It is a regression if the program was ok and now differs or is refused, or
// if it gave an error and now gives a wrong result silently.
inline Change ChangeBetween(const Verdict& before, const Verdict& now) {
  const bool was_error = before.differs() && IsFailure(before.kind);
  if (before.ok() ? now.differs() || now.refuses()
                  : was_error && now.differs() && !IsFailure(now.kind)) {
    return Change::kRegression;
  }
  const bool same = before.symptom() == now.symptom() &&
                    before.signature == now.signature &&
                    (!now.signature.empty() || before.detail == now.detail);
  return same ? Change::kNone : Change::kOther;
}

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_REGRESSION_H_
