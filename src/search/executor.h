// Runs programs in packs, finds the members that are not ok, and asks the
// baseline about those.

#ifndef EXPORTFUZZ_SRC_SEARCH_EXECUTOR_H_
#define EXPORTFUZZ_SRC_SEARCH_EXECUTOR_H_

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "src/outcome/tally.h"
#include "src/search/pack.h"
#include "src/target/baseline.h"

namespace xf {

struct Batch {
  std::vector<Candidate> programs;
  Pipelines route;  // It is in the table's order.
  Effort effort = Effort::kScreen;
};

// What came of a batch. Its pointers lead into that.
struct Execution {
  // The whole batch is the first module, and its parts follow.
  struct Module {
    std::vector<const Candidate*> members;
    Program program;
    std::vector<Result> results;
    Lines lines;
  };
  struct Answer {
    const Candidate* program;
    const Pipeline* pipeline;
    Verdict verdict;
    BaselineResult against;
  };
  struct Found {
    Difference difference;
    const Candidate* program;  // It is null if only several together show it.
  };

  std::vector<Module> modules;
  // Each program has one for each pipeline, unless a hang used up the time.
  std::vector<Answer> answers;
  std::vector<Found> found;  // What a pipeline only inherits is left out.
  int64_t invalid = 0;       // So many programs failed in eager.

  std::vector<Difference> Differences() const;
};

Tally TallyOf(const Batch& batch, const Execution& execution);

class Executor {
 public:
  // A program that could have company, and has none, gets the `companion`.
  explicit Executor(Builds builds, std::optional<Candidate> companion = {})
      : builds_(builds), companion_(std::move(companion)) {}

  // Throws HarnessError if a pipeline has stopped working.
  Execution Run(const Batch& batch);
  Program ModuleOf(std::span<const Candidate* const> members) const;
  bool has_hung() const { return has_hung_; }

 private:
  using Members = std::span<const Candidate* const>;
  using Failed = std::map<const Pipeline*, Verdict>;

  // These three return the pipelines on which some member was not ok.
  Failed Bisect(Members members, const Pipelines& route);
  Failed Split(Members members, const Program& module, const Failed& failed);
  Failed Halve(Members members, const Pipelines& route);
  void Judge(const Execution::Module& module, const Pipelines& route,
             const Failed& in_parts);
  void Settle(Members members, const std::vector<Result>& results);
  std::vector<Result> AskBaseline(Members members, const Pipelines& route);
  void Probe(const Program& program, const Pipeline& pipeline);
  void Expose(Members members, const Result& result);

  Builds builds_;
  std::optional<Candidate> companion_;
  Execution execution_;
  Effort effort_ = Effort::kScreen;
  bool has_hung_ = false;
  std::map<const Pipeline*, int>
      streaks_;  // These count results that are not ok.
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_EXECUTOR_H_
