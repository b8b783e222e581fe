// A comparison as text for a terminal.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_TABLE_H_
#define EXPORTFUZZ_SRC_OVERHEAD_TABLE_H_

#include <string>

#include "src/overhead/comparison.h"

namespace xf::overhead {

// Regressions and their causes come last, where a log's tail shows them. With
// `all`, what stayed within its margin is listed too.
std::string ComparisonTable(const Results& before, const Results& after,
                            const Comparison& comparison, bool all);

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_TABLE_H_
