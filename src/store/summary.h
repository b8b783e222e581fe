// What a campaign has done: the contents of summary.json.

#ifndef EXPORTFUZZ_SRC_STORE_SUMMARY_H_
#define EXPORTFUZZ_SRC_STORE_SUMMARY_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "src/base/names.h"
#include "src/outcome/outcome.h"
#include "src/outcome/tally.h"
#include "src/triage/fault.h"

namespace xf {

inline constexpr int kSummaryFormat = 1;

// The campaign's totals at one moment.
struct Point {
  double seconds = 0;  // Of campaign time, which adds up over resumed runs.
  int64_t programs = 0;
  int64_t traced = 0;
  int64_t lines = 0;
  int64_t corpus = 0;
  int64_t findings = 0;
};

struct Summary {
  Tally tally;
  std::vector<uint64_t> seeds;  // One for each run.
  std::vector<Point> timeline;
  int64_t lines = 0;   // Of the targets' Python code, that the corpus reaches.
  int64_t corpus = 0;  // Its programs.
  std::set<std::string> earlier;  // Findings that stood before the latest run.
  std::set<std::string> gone;     // Findings whose programs now pass.
  // The rest describes the latest run.
  Versions versions;
  Device device = Device::kCpu;
  std::map<std::string, std::string> skipped;  // Pipelines, with the reason.
  std::string broken;                          // Why it stopped with exit 3.
  bool ended = false;  // False while it runs, and if it was killed.
  // Known faults and findings, as rechecked.
  std::vector<std::string> still_present;
  std::vector<std::string> fixed;
  // These fail in another way, or are refused.
  std::vector<std::string> changed;

  Versions baseline;  // Empty if it had none.
  // The pipelines that the baseline could not run, with the reason.
  std::map<std::string, std::string> uncompared;
  std::string shared;  // This says which packages both builds import.
  ReachMap aim;  // It has the functions that changed, or that --focus names.
  // What was not looked into, by reason: differences whose programs are kept in
  // the folder, and things that could only be counted.
  std::map<std::string, int64_t> unexamined_kept;
  std::map<std::string, int64_t> unexamined_counted;
  std::vector<std::string> warnings;  // Of trouble that the run went on from.
  Question question = Question::kNew;
  Record record;  // Its failures are left out, since the findings tell them.

  // A long run may have the same trouble over and over.
  void Warn(const std::string& warning);
  void AddReach(const ReachMap& more);
};

// Adds the latest point, and thins the others so that a few hundred are kept.
void Extend(std::vector<Point>& timeline, const Point& point);

// In the order in which a reader wants them. A new finding was made by the
// latest run, or came back in it. Neither it nor a remaining one is known.
enum class Standing : uint8_t { kNew, kRemaining, kKnown, kFixed };
inline constexpr auto kStandingName =
    NamesOf<Standing>("new", "remaining", "known", "fixed");

Standing StandingOf(const Fault& finding, const Summary& summary);

// Whether `--fail-on new` fails on it.
inline bool NeedsAttention(Standing standing) {
  return standing <= Standing::kRemaining;
}

// Whether `--fail-on regression` fails on it.
inline bool IsOpenRegression(const Fault& finding, const Summary& summary) {
  return finding.IsRegression() && NeedsAttention(StandingOf(finding, summary));
}

// Whether the latest run's question is about this finding.
inline bool FailsTheRun(const Fault& finding, const Summary& summary) {
  return summary.question == Question::kRegression
             ? IsOpenRegression(finding, summary)
             : NeedsAttention(StandingOf(finding, summary));
}

// The latest run's record, with a word on how it ended if it did not end well.
// `where` follows "The run" in that sentence.
Record RecordOf(const Summary& summary, const std::string& where = "");

RunOutcome OutcomeOf(const Summary& summary,
                     const std::vector<Fault>& findings);

// These two return the most urgent first. Only open regressions count.
std::vector<const Fault*> Having(Standing standing, const Summary& summary,
                                 const std::vector<Fault>& findings);
std::vector<const Fault*> Regressions(const Summary& summary,
                                      const std::vector<Fault>& findings);

// Returns the functions that were aimed at, and that no program reached.
std::vector<std::string> Unreached(const Summary& summary);

// Throws InputError.
Summary ReadSummary(const Path& file);

std::string SummaryJson(const Summary& summary,
                        const std::vector<Fault>& findings);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_STORE_SUMMARY_H_
