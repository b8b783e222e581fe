// Finds out what a fault needs, by varying its minimal program.

#ifndef EXPORTFUZZ_SRC_TRIAGE_LEARN_H_
#define EXPORTFUZZ_SRC_TRIAGE_LEARN_H_

#include <functional>
#include <span>

#include "src/feature/trigger.h"

namespace xf {

enum class Answer : uint8_t {
  kPersists,
  kCured,
  kUnclear,  // Refused, or hidden by another fault.
};

// `other_op` is set for variants that swap an op, and so are the likeliest to
// meet a different fault.
using Experiment =
    std::function<Answer(const Program&, const Evaluation&, bool other_op)>;

// Starts from all that is true of `program`, and drops each fact that some
// failing variant lacks. Runs at most `budget` experiments; facts that stay
// untested stay in, so the trigger errs on the narrow side. Those of `failing`
// are variants that are already known to fail, with as many statements.
Trigger LearnTrigger(const Program& program, Device device,
                     const Experiment& experiment, int budget,
                     std::span<const Program> failing = {});

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_LEARN_H_
