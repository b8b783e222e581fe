// What a run has done, in counts that have to add up. A command fills one in as
// it goes, and outcome.h decides from nothing else.

#ifndef EXPORTFUZZ_SRC_OUTCOME_RECORD_H_
#define EXPORTFUZZ_SRC_OUTCOME_RECORD_H_

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <vector>

#include "src/oracle/verdict.h"

namespace xf {

// Each program that is sent to a pipeline ends in one of five ways.
struct ProgramCounts {
  int64_t sent = 0;
  int64_t agreed = 0;
  int64_t differs = 0;  // Wrong results, errors, crashes and hangs.
  int64_t unsupported = 0;
  int64_t skipped = 0;
  int64_t lost = 0;  // Its job or its time ended before it had a verdict.

  int64_t checked = 0;  // Those that gave a result, right or wrong.
  // This is CPU time, with the shared stages that it was first to need.
  double seconds = 0;

  void End(const Verdict& verdict);
  int64_t compared() const { return agreed + differs; }
  int64_t ended() const { return compared() + unsupported + skipped + lost; }
  ProgramCounts& operator+=(const ProgramCounts& other);
};

using PipelineCounts = std::map<std::string, ProgramCounts>;
PipelineCounts& operator+=(PipelineCounts& all, const PipelineCounts& more);

// How a difference ends.
enum class Ending : uint8_t {
  kFinding,  // It is a finding that nobody has accepted, or a hit of one.
  kKnown,    // It is proven to be a hit of an accepted fault.
  kOld,      // The baseline is no better.
  kGone,     // It does not show on the route that users run.
  kPending,
};
inline constexpr auto kEndingName =
    NamesOf<Ending>("finding", "known", "old", "gone", "pending");

struct DifferenceCounts {
  int64_t seen = 0;
  std::map<Ending, int64_t> endings;

  int64_t Count(Ending ending) const;
  int64_t ended() const;
  DifferenceCounts& operator+=(const DifferenceCounts& other);
};

// A campaign fails on any fault that is not accepted, or only on regressions.
enum class Question : uint8_t { kNew, kRegression };
inline constexpr auto kQuestionName = NamesOf<Question>("new", "regression");

// Reasons are the keys.
using Reasons = std::map<std::string, int64_t>;

struct Record {
  PipelineCounts pipelines;
  // The user has named these pipelines, or the baseline runs them.
  std::set<std::string> required;
  DifferenceCounts differences;
  // These results could not be held against the baseline.
  Reasons unjudged;
  // For each number of shards that the work was split into, those that ran.
  std::map<size_t, std::set<size_t>> shards;
  bool joined = false;  // It stands for all shards, and not just for its own.
  // Each is a sentence on how the run was cut short, and what to do about it.
  std::set<std::string> interruptions;
  // Each is a line on a finding that the gate is about.
  std::vector<std::string> failures;

  // Counts a program that was sent, with its verdict.
  void Count(const std::string& pipeline, const Verdict& verdict);
  // Counts a difference that was seen, with its ending.
  void Count(Ending ending);
  // For a process that has died: its programs without a verdict are lost, and
  // its differences without an ending are pending.
  void Abandon();
  // Whether each program and each difference has ended exactly once.
  bool AddsUp() const;

  Record& operator+=(const Record& other);
};

nlohmann::ordered_json CountsJson(const PipelineCounts& counts);
PipelineCounts ReadCounts(const nlohmann::ordered_json& json);
nlohmann::ordered_json RecordJson(const Record& record);
Record ReadRecord(const nlohmann::ordered_json& json);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_OUTCOME_RECORD_H_
