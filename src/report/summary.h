// What a campaign has done: summary.json, and the closing words for a person.

#ifndef EXPORTFUZZ_SRC_REPORT_SUMMARY_H_
#define EXPORTFUZZ_SRC_REPORT_SUMMARY_H_

#include <map>
#include <string>
#include <vector>

#include "src/report/tally.h"
#include "src/triage/fault.h"

namespace xf {

inline constexpr int kSummaryFormat = 1;

struct Summary {
  Tally tally;
  std::vector<uint64_t> seeds;  // One for each run.
  // The rest describes the latest run.
  Versions versions;
  Device device = Device::kCpu;
  std::map<std::string, std::string> skipped;  // Pipelines, with the reason.
  std::string broken;                          // Why it stopped with exit 3.
  std::vector<std::string> still_present;      // Known faults, as rechecked.
  std::vector<std::string> fixed;
};

// Reads what a resumed run adds to. Throws InputError.
Summary ReadSummary(const Path& file);

std::string SummaryJson(const Summary& summary,
                        const std::vector<Fault>& findings);

std::string ClosingText(const Summary& summary,
                        const std::vector<Fault>& findings, const Path& folder);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_REPORT_SUMMARY_H_
