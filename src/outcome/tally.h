// A campaign's counts, which add up over its jobs and over resumed runs.

#ifndef EXPORTFUZZ_SRC_OUTCOME_TALLY_H_
#define EXPORTFUZZ_SRC_OUTCOME_TALLY_H_

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>

#include "src/outcome/record.h"

namespace xf {

// What has reached one function of a target.
struct Reach {
  int64_t modules = 0;
  std::set<std::string> ops;
  std::string program;  // This is the shortest that has done so alone.

  void Offer(const std::string& text);
  Reach& operator+=(const Reach& other);
};
using ReachMap = std::map<std::string, Reach>;  // Functions are the keys.

struct Tally {
  int64_t programs = 0;
  int64_t traced = 0;   // Of those, sent to the worker.
  int64_t invalid = 0;  // Of those, failed in its eager.
  int64_t statements = 0;
  uint64_t digest = 0;  // Of the traced programs' texts, in any order.
  PipelineCounts pipelines;
  // The cases of the sweep are counted here, and nowhere above.
  int64_t cases = 0;
  PipelineCounts sweep;
  std::map<std::string, double> seconds;  // Of the jobs' time, by activity.
  std::map<std::string, double> cpu;      // In seconds, by kind of process.

  // Returns "12 programs and 30 cases of the sweep".
  std::string Words() const;
  Tally& operator+=(const Tally& other);
};

nlohmann::ordered_json TallyJson(const Tally& tally);
Tally ReadTally(const nlohmann::ordered_json& json);
nlohmann::ordered_json ReachJson(const ReachMap& reach);
ReachMap ReadReach(const nlohmann::ordered_json& json);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_OUTCOME_TALLY_H_
