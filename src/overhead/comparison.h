// Holds one run of the benchmarks against another.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_COMPARISON_H_
#define EXPORTFUZZ_SRC_OVERHEAD_COMPARISON_H_

#include <cstdint>
#include <string>
#include <vector>

#include "src/overhead/results.h"

namespace xf::overhead {

enum class Trend : uint8_t { kWorse, kBetter, kSteady };

struct Change {
  std::string benchmark;  // It may be a PooledName.
  std::string metric;     // Empty if the benchmark began or ceased to fail.
  Trend trend = Trend::kSteady;
  double before = 0;
  double after = 0;
  std::string error = {};  // The failure that began or ceased.

  // "+12%", "2.4x", "from 0" or "fails".
  std::string Size() const;
};

// Geometric means of new over old.
struct StageSummary {
  std::string stage;
  size_t benchmarks = 0;
  double time = 1;   // Less what the machine's speed explains.
  double calls = 0;  // 0 if it makes no Python calls.
};

struct Comparison {
  std::vector<Change> changes;  // Of each metric that is judged.
  std::vector<StageSummary> stages;
  double machine = 1;  // How many times longer the yardstick took.
  // The names of benchmarks.
  std::vector<std::string> compared;
  std::vector<std::string> still_failing;
  std::vector<std::string> redefined;
  std::vector<std::string> only_before;
  std::vector<std::string> only_after;

  std::vector<Change> Those(Trend trend) const;
};

// This names all of a stage's benchmarks together.
inline std::string PooledName(const std::string& stage) {
  return "*/*/" + stage + "/*";
}

Comparison Compare(const Readings& before, const Readings& after);

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_COMPARISON_H_
