// Turns a differing program into a fault: blamed, minimal and confirmed.

#ifndef EXPORTFUZZ_SRC_TRIAGE_INVESTIGATE_H_
#define EXPORTFUZZ_SRC_TRIAGE_INVESTIGATE_H_

#include <functional>
#include <optional>
#include <string>

#include "src/target/baseline.h"
#include "src/target/checker.h"
#include "src/triage/known.h"

namespace xf {

// A program that differs, or that is refused although it used to pass.
struct Difference {
  Program program;
  const Pipeline* pipeline = nullptr;
  Verdict verdict;
  BaselineResult against = {};  // It is unknown until the baseline is asked.
};

struct Investigation {
  // It has an id from its content, and one trigger. If the difference did not
  // come back it is flaky, unreduced, and has no trigger.
  Fault fault;
  std::string graph;
  // A first investigation has this. It does what was put off, and returns the
  // same fault with all that is then known.
  std::function<Investigation()> finish = {};
};

enum class Depth : uint8_t {
  kFull,
  // It reduces for a few seconds and blames, and puts off the rest. A fault
  // that the baseline has too gets only enough to steer around it.
  kFirst,
  kBlameOnly,  // The program is minimal already.
};

struct Builds {
  Checker& target;
  Baseline& baseline;
};

// Reduction never steps into a trigger of `known`, and a regression stays one.
// Past `deadline` it settles for what it has. `on_confirmed` is called as soon
// as the difference has come back on the real route.
Investigation Investigate(Builds builds, const KnownFaults& known,
                          const Difference& difference,
                          Depth depth = Depth::kFull,
                          Seconds deadline = Seconds::max(),
                          const std::function<void()>& on_confirmed = {});

// What a fault stores of the result; empty if that is unknown.
std::optional<OnBaseline> Record(Baseline& baseline,
                                 const BaselineResult& result);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_INVESTIGATE_H_
