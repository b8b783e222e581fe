// What a job owes to earlier runs: differences that were left pending, findings
// and known faults to run again, and programs that used to pass.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_RECHECKS_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_RECHECKS_H_

#include <deque>
#include <string>
#include <vector>

#include "src/campaign/triager.h"
#include "src/search/corpus.h"
#include "src/search/executor.h"
#include "src/search/options.h"

namespace xf {

class Rechecks {
 public:
  // The lists are divided among the jobs.
  Rechecks(Findings& findings, Triager& triager, Corpus& corpus, Shard job)
      : findings_(findings),
        store_(findings.store()),
        triager_(triager),
        corpus_(corpus),
        job_(job),
        executor_(findings.builds()) {}

  // Does what the outcome rests on, and queues the rest. `pipelines` are those
  // that run.
  void Begin(const Pipelines& pipelines,
             const std::vector<Backlog::Entry>& backlog);
  bool empty() const { return faults_.empty() && programs_.empty(); }
  void RunNext();
  // So many faults have not had their turn.
  int64_t CountLeft() const;
  // Whether a finding has yet to be held against this baseline.
  bool HasUnjudged() const;

 private:
  std::deque<std::string> Own(const std::vector<std::string>& ids) const;
  bool IsDue(const std::string& id) const;
  void Recheck(const std::string& id);
  // A refusal is a fault if the program passes on the baseline or, where there
  // is none to ask, on those pipelines on which it `passed` before.
  std::vector<Difference> Run(const Program& program, Pipelines pipelines,
                              const Pipelines& passed);

  Findings& findings_;
  Store& store_;
  Triager& triager_;
  Corpus& corpus_;
  Shard job_;
  Executor executor_;
  std::deque<std::string> faults_;
  std::deque<std::string> urgent_;    // Those of them that the time ran out on.
  std::deque<std::string> programs_;  // These name entries of the corpus.
  bool is_programs_turn_ = true;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_RECHECKS_H_
