// Benchmarks of the harness's own hot paths. An iteration is one program.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_HARNESS_H_
#define EXPORTFUZZ_SRC_OVERHEAD_HARNESS_H_

#include <functional>
#include <string>
#include <vector>

namespace benchmark {
class State;
}  // namespace benchmark

namespace xf::overhead {

struct HarnessBenchmark {
  std::string name;  // "harness/STEP".
  std::function<void(benchmark::State&)> run;
};

std::vector<HarnessBenchmark> HarnessBenchmarks();

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_HARNESS_H_
