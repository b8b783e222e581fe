// Orders faults as a maintainer would take them up.

#ifndef EXPORTFUZZ_SRC_TRIAGE_PRIORITY_H_
#define EXPORTFUZZ_SRC_TRIAGE_PRIORITY_H_

#include <cstdint>
#include <string>

#include "src/triage/fault.h"

namespace xf {

// finding.json holds these numbers.
enum class Rank : uint8_t {
  kRegression = 1,
  kSilentlyWrong,
  kCrash,
  kInternalError,
  kExotic,
  kNoFault,
};

struct Priority {
  Rank rank = Rank::kNoFault;
  std::string reason;  // It is a sentence.
};

Priority PriorityOf(const Fault& fault);

// Whether `a` comes before `b`.
bool IsMoreUrgent(const Fault& a, const Fault& b);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_PRIORITY_H_
