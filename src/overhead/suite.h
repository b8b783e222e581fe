// Runs the benchmarks under Google Benchmark, and writes their file.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_SUITE_H_
#define EXPORTFUZZ_SRC_OVERHEAD_SUITE_H_

#include <string>
#include <vector>

#include "src/base/files.h"
#include "src/target/worker.h"

namespace xf::overhead {

struct Selection {
  // Searched for in each name. A leading '-' picks the names that lack it.
  std::string filter;
  bool full = false;

  // In the order in which they run. Throws InputError if there are none.
  std::vector<std::string> Names() const;
};

// Prints a line for each benchmark as it ends. One that fails is recorded as
// such. `out` is replaced only once all have run.
void RunSuite(const Selection& selection, const WorkerOptions& worker,
              const Path& out);

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_SUITE_H_
