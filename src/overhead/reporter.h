// Takes Google Benchmark's reports: prints a line for each benchmark, and keeps
// the JSON for the file.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_REPORTER_H_
#define EXPORTFUZZ_SRC_OVERHEAD_REPORTER_H_

#include <benchmark/benchmark.h>

#include <sstream>
#include <string>
#include <vector>

#include "src/overhead/profile.h"
#include "src/target/target.h"

namespace xf::overhead {

class Reporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override { json_.Finalize(); }

  // Google Benchmark's JSON, with the format, the machine and `versions` added
  // to its context, and a line for each repetition. `profiles` follow.
  std::string File(const Versions& versions, const Profiles& profiles) const;

 private:
  std::ostringstream text_;
  benchmark::JSONReporter json_;
};

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_REPORTER_H_
