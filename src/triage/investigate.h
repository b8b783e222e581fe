// Turns a differing program into a fault: blamed, minimal and confirmed.

#ifndef EXPORTFUZZ_SRC_TRIAGE_INVESTIGATE_H_
#define EXPORTFUZZ_SRC_TRIAGE_INVESTIGATE_H_

#include <optional>
#include <string>

#include "src/check/checker.h"
#include "src/triage/known.h"

namespace xf {

struct Investigation {
  Fault fault;  // With one trigger, and an id from its content.
  std::string graph;
};

// Reduction never steps into a trigger of `known`. Past `deadline` it settles
// for what it has. Empty if the difference does not come back at all, so that
// a killed worker or a stalled machine is no finding.
std::optional<Investigation> Investigate(Checker& checker,
                                         const KnownFaults& known,
                                         const Program& program,
                                         const Pipeline& pipeline,
                                         Seconds deadline = Seconds::max());

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_INVESTIGATE_H_
