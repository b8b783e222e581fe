// The fixed programs whose tracing is measured, and the names of benchmarks.
// Nothing here comes from the generator, so its changes leave histories whole.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_WORKLOADS_H_
#define EXPORTFUZZ_SRC_OVERHEAD_WORKLOADS_H_

#include <array>
#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/program/program.h"

namespace xf::overhead {

inline constexpr std::string_view kPlain = "plain";
inline constexpr std::array<int, 3> kSizes = {10, 100, 1000};

// A workload in one form and size: one Python module.
struct Variant {
  std::string workload;
  std::string form;  // "plain", "subclass" or "make_subclass".
  int size = 0;      // In statements.

  auto operator<=>(const Variant&) const = default;

  // It defines `M`, `inputs()` and, with a subclass, `TALLY`.
  std::string Source(Device device = Device::kCpu) const;
};

// One benchmark: a stage on a variant.
struct Case {
  Variant variant;
  std::string stage;

  // "WORKLOAD/FORM/STAGE/SIZE".
  std::string Name() const;
  static std::optional<Case> Parse(std::string_view name);
};

// In the order in which they are shown.
std::vector<std::string> WorkloadNames();
std::vector<std::string> StageNames();

// A variant's cases are adjacent, and follow those of smaller and plain ones.
// Without `full`, only one series of subclasses goes beyond the first size.
std::vector<Case> AllCases(bool full);

// Modules that use every op and form, to run before anything is measured.
std::vector<std::string> WarmUpSources(Device device);

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_WORKLOADS_H_
