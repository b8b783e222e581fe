// What the libFuzzer targets over programs share: driver.cc has the entry
// points, the mutator and the known faults, and each target defines
// TheTarget().
//
// Inputs and artifacts are .xf text. EXPORTFUZZ_KNOWN replaces the built-in
// known faults with folders separated by colons, or with `none`.

#ifndef EXPORTFUZZ_FUZZ_DRIVER_H_
#define EXPORTFUZZ_FUZZ_DRIVER_H_

#include <span>

#include "src/generate/swarm.h"
#include "src/triage/known.h"

// libFuzzer clears such an array before each input, and keeps an input that
// sets a new element.
#define XF_EXTRA_COUNTERS \
  alignas(64) __attribute__((used, section("__libfuzzer_extra_counters")))

namespace xf {

inline constexpr Device kFuzzedDevice = Device::kCpu;

class FuzzTarget {
 public:
  virtual ~FuzzTarget() = default;

  // Gets the command line. Throws InputError or HarnessError.
  virtual void Start(std::span<char*> /*arguments*/) {}
  virtual std::span<uint8_t> counters() = 0;
  virtual Swarm DrawSwarm(Random& random) { return Swarm::Draw(random); }
  // The last word on a mutant. Another is made if it is not admitted.
  virtual bool Admits(const Program& /*program*/, Random& /*random*/) {
    return true;
  }
  virtual void Check(const Program& program, const Evaluation& evaluation) = 0;
};

FuzzTarget& TheTarget();

const KnownFaults& Known();

// With no triage to tell them apart, an error is known if its message is.
bool HasKnownMessage(const Verdict& verdict);

// Makes libFuzzer save the input and stop.
[[noreturn]] void ReportDifference(const Program& program,
                                   const Pipeline& pipeline,
                                   const Verdict& verdict);

}  // namespace xf

#endif  // EXPORTFUZZ_FUZZ_DRIVER_H_
