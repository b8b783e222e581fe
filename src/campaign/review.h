// What a job owes to earlier runs: findings and known faults to run again,
// differences that were left unexamined, and programs that used to pass.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_REVIEW_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_REVIEW_H_

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "src/campaign/triager.h"
#include "src/search/corpus.h"

namespace xf {

class Review {
 public:
  // The job is one of several, among which each list is divided.
  struct Share {
    int number = 0;
    int jobs = 1;
    bool has_variants = true;
  };

  Review(Builds builds, Store& store, Triager& triager, Share share)
      : builds_(builds), store_(store), triager_(triager), share_(share) {}

  // Does what cannot wait, and queues the rest. `pipelines` are those that run.
  void Begin(const Pipelines& pipelines, const Corpus& corpus,
             Seconds deadline);
  // Examines the differences that earlier runs left, and reduces the findings
  // that they did not, until time is up.
  void TakeUp(const std::vector<Backlog::Entry>& backlog, Seconds deadline);

  bool Done() const {
    return faults_.empty() && variants_.empty() && precedents_.empty();
  }
  // Takes the next item of the queue.
  void Step();
  // Returns how many faults have not had their turn.
  int64_t End();

 private:
  bool IsOwn(const std::string& name) const;
  std::deque<std::string> OwnFaults(std::vector<std::string> ids);
  void Triage(const Difference& difference, const std::string& published = "");
  void Recheck(const std::string& id);
  void QueueVariantsIfMended(const Fault& fault);
  // A refusal is a fault if the program passes on the baseline or, where there
  // is none to ask, if it `passed` before.
  std::optional<Difference> FirstFault(const Program& program,
                                       const Pipelines& pipelines, bool passed);

  Builds builds_;
  Store& store_;
  Triager& triager_;
  Share share_;
  Pipelines pipelines_;
  std::deque<std::string> faults_;
  // These have yet to be held against this baseline.
  std::vector<std::string> unjudged_;
  std::deque<std::pair<Program, const Pipeline*>> variants_;
  std::deque<Corpus::Entry> precedents_;
  int steps_ = 0;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_REVIEW_H_
