// Compares two observations of the same calls.

#ifndef EXPORTFUZZ_SRC_ORACLE_COMPARE_H_
#define EXPORTFUZZ_SRC_ORACLE_COMPARE_H_

#include <cstdint>

#include "src/oracle/observation.h"
#include "src/oracle/pipeline.h"
#include "src/oracle/verdict.h"

namespace xf {

enum class Precision : uint8_t {
  kExact,    // For .xf programs, whose arithmetic never rounds.
  kRounded,  // For users' modules: floats may differ by their dtype's noise.
};

// NaN equals NaN, and -0 equals 0.
Verdict Compare(const Calls& expected, const Calls& actual, Promise promise,
                Precision precision = Precision::kExact);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_COMPARE_H_
