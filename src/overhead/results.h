// One run of the benchmarks, as read from the file that `bench` wrote.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_RESULTS_H_
#define EXPORTFUZZ_SRC_OVERHEAD_RESULTS_H_

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/files.h"
#include "src/target/target.h"

namespace xf::overhead {

inline constexpr int kResultsFormat = 1;

using Counters = std::map<std::string, double, std::less<>>;

// What was found for one benchmark.
struct Reading {
  std::string error;  // If it failed; then there are no times or counters.
  // Changes with the workload's text, and then readings cannot be compared.
  std::string fingerprint;
  std::vector<double> seconds;  // Of CPU time, for each repetition.
  Counters counters;

  bool failed() const { return !error.empty(); }
  std::optional<double> Find(std::string_view counter) const;
  void Set(std::string_view counter, double value);
  double Milliseconds() const;  // The median.
};

std::string Fingerprint(std::string_view workload);

using Readings = std::map<std::string, Reading>;  // By benchmark.

struct Results {
  Path file;
  std::string date;  // ISO 8601, in UTC, so that it sorts as text.
  std::string machine;
  Versions versions;
  Readings readings;
};

// Throws InputError that names the file.
Results ReadResults(const Path& file);

// A whole number as it is, and any other to four digits.
nlohmann::ordered_json Short(double value);

// "torch 2.14.1, tvm 0.27.0, python 3.13.5".
std::string MainVersions(const Versions& versions);

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_RESULTS_H_
