// Lists faults on a terminal, the most urgent first.

#ifndef EXPORTFUZZ_SRC_REPORT_RANKING_H_
#define EXPORTFUZZ_SRC_REPORT_RANKING_H_

#include <string>
#include <vector>

#include "src/triage/fault.h"

namespace xf {

// An empty field lets every fault through.
struct FaultFilter {
  std::string project;
  std::string pipeline;
  std::string op;

  bool Takes(const Fault& fault) const;
};

// The faults of one cause. The most urgent comes first, and stands for all.
using Cause = std::vector<const Fault*>;

// Returns the causes of the faults that the filter takes, most urgent first.
std::vector<Cause> Ranked(std::vector<const Fault*> faults,
                          const FaultFilter& filter);

// Returns the names of the program's ops, each once.
std::vector<std::string> OpsOf(const Program& program);

// Gives each of the first `top` causes its title and a line of facts.
std::string Listing(const std::vector<Cause>& causes, size_t top);

// Has a line of JSON for each of them.
std::string ListingJson(const std::vector<Cause>& causes, size_t top);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_REPORT_RANKING_H_
