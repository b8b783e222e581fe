// Everything that a benchmark reports, and how far each may rise.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_METRICS_H_
#define EXPORTFUZZ_SRC_OVERHEAD_METRICS_H_

#include <array>
#include <cmath>
#include <optional>
#include <string_view>

namespace xf::overhead {

// A change counts only if it is beyond both parts.
struct Margin {
  double share = 0;
  double amount = 0;

  bool Exceeded(double from, double to) const {
    return to - from > amount && to - from > share * std::abs(from);
  }
};

struct Metric {
  std::string_view name;  // Part of the stored format.
  std::string_view title;
  std::string_view unit;
  std::optional<Margin> margin = std::nullopt;  // None: it is only reported.
};

// Judged by a statistical test, not by a margin.
inline constexpr Metric kCpuTime = {"cpu_time", "CPU time", "ms"};

inline constexpr Metric kPythonCalls = {"python_calls", "Python calls", "calls",
                                        Margin{.share = 0.02, .amount = 50}};
inline constexpr Metric kTraced = {"torch_function_traced",
                                   "__torch_function__ frames traced", "frames",
                                   Margin{}};
inline constexpr Metric kCalled = {"torch_function_called",
                                   "__torch_function__ calls made", "calls",
                                   Margin{}};
inline constexpr Metric kEagerCalls = {
    "torch_function_eager", "__torch_function__ calls in eager", "calls"};
inline constexpr Metric kNodes = {"graph_nodes", "Graph nodes", "nodes",
                                  Margin{}};
inline constexpr Metric kGuards = {"guards", "Guards", "guards", Margin{}};
inline constexpr Metric kMemory = {"peak_memory_mb", "Peak memory", "MB",
                                   Margin{.share = 0.25, .amount = 16}};
// A reading without it may have reused free memory, and so may be far lower.
inline constexpr Metric kReleased = {"released_memory_mb",
                                     "Free memory released first", "MB"};
inline constexpr Metric kCallsGrowth = {"calls_growth",
                                        "Growth of Python calls", "exponent",
                                        Margin{.amount = 0.1}};
// The rest come from single times, or also rise when their base gets faster.
inline constexpr Metric kTimeGrowth = {"time_growth", "Growth of CPU time",
                                       "exponent"};
inline constexpr Metric kToEager = {"time_to_eager", "CPU time over eager's",
                                    "times"};
inline constexpr Metric kTimeToPlain = {
    "time_to_plain", "CPU time over plain tensors'", "times"};
inline constexpr Metric kCallsToPlain = {
    "calls_to_plain", "Python calls over plain tensors'", "times"};
// How long fixed work took beside the benchmark: the machine's speed just then.
inline constexpr Metric kYardstick = {"yardstick_ms", "The machine's yardstick",
                                      "ms"};

// Those that say most about a cause come first.
inline constexpr std::array kCounters = {
    kTraced,      kCalled,       kNodes,      kGuards,     kCallsGrowth,
    kPythonCalls, kMemory,       kEagerCalls, kTimeGrowth, kToEager,
    kTimeToPlain, kCallsToPlain, kReleased,   kYardstick};

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_METRICS_H_
