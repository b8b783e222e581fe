// Compares two observations of the same calls.

#ifndef EXPORTFUZZ_SRC_ORACLE_COMPARE_H_
#define EXPORTFUZZ_SRC_ORACLE_COMPARE_H_

#include "src/oracle/observation.h"
#include "src/oracle/pipeline.h"
#include "src/oracle/precision.h"
#include "src/oracle/verdict.h"

namespace xf {

// NaN equals NaN, and -0 equals 0. A call that failed is passed over.
Verdict Compare(const Calls& expected, const Calls& actual, Promise promise,
                const Precision& precision = kExact, Keeps keeps = {});

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_COMPARE_H_
