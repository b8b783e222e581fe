// Valid programs that differ from a minimal one in one respect each.

#ifndef EXPORTFUZZ_SRC_TRIAGE_VARIANTS_H_
#define EXPORTFUZZ_SRC_TRIAGE_VARIANTS_H_

#include <optional>
#include <vector>

#include "src/eval/evaluate.h"

namespace xf {

struct Variant {
  Program program;
  Evaluation evaluation;
  size_t first = 0;               // The original's statements begin here.
  std::optional<size_t> swapped;  // Which of them has another op.
};

// The same program always gives the same variants. None has a write that no
// longer shows, since that would cure any fault.
std::vector<Variant> DrawVariants(const Program& program, Device device);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_VARIANTS_H_
