// What a job does with a difference: put it down to a reported fault, or
// investigate and file it. Also rechecks the known faults.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_TRIAGER_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_TRIAGER_H_

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/search/tuning.h"
#include "src/store/backlog.h"
#include "src/store/store.h"

namespace xf {

class Triager {
 public:
  // If it is `budgeted`, what is unlikely to be news gets a share of the time.
  // `announce` gets a line on each difference that is confirmed and may be
  // news.
  Triager(Builds builds, Store& store, Seconds deadline, bool budgeted,
          std::function<void(const std::string&)> announce = {})
      : builds_(builds),
        checker_(builds.target),
        store_(store),
        backlog_(store.folder()),
        deadline_(deadline),
        budgeted_(budgeted),
        announce_(std::move(announce)) {}

  struct Handled {
    bool is_new = false;
    bool known = false;            // It came down to a fault of the known list.
    std::string_view passed_over;  // Why, if it was not looked into.
    // So many other findings have its pipeline, its kind and its function.
    int alike = 0;
  };
  // Keeps the difference on disk until it is settled. Unless it is
  // `affordable`, it is investigated only if it is a regression.
  Handled Handle(const Difference& difference, bool affordable = true);
  // Does what one first investigation put off, if there is time for that or if
  // it is `forced`. Returns whether it did.
  bool FinishOne(bool forced = false);
  // For a difference that has to wait for its turn.
  void Save(const Difference& difference) const {
    backlog_.Save(difference, checker_.device());
  }
  // Makes a finding of the investigation, or adds it to one.
  Store::Filed File(const Investigation& investigation);

  // Returns false if the fault is known, and its own program shows it to be
  // gone.
  bool CountHits(const std::string& id, int64_t count);

  // Where this campaign can run the fault's program; null if nowhere.
  const Pipeline* PipelineFor(const Fault& fault);
  // With `file`, an entry of a known list that still occurs becomes a finding.
  void Recheck(const std::string& id, bool file = false);

  void SaveHits();
  // The titles of the findings made since the last call.
  std::vector<std::string> TakeNews() { return std::exchange(news_, {}); }

  // For what is left unexamined and is not kept. `what` names it and says why.
  void CountUnexamined(const std::string& what, int64_t count) {
    if (count > 0) unexamined_[what] += count;
  }
  std::map<std::string, int64_t> TakeUnexamined() {
    return std::exchange(unexamined_, {});
  }

 private:
  // Time for investigations that are unlikely to bring news.
  struct Budget {
    double share;
    std::string_view excuse;
    Seconds spent{0};
  };
  // How often a flaky program has failed on each build, in equally many runs.
  struct Failures {
    int here = 0;
    int on_baseline = 0;
  };

  // A finding whose trigger is still to be learned.
  struct Unfinished {
    Store::Filed filed;
    Investigation first;
    std::vector<Difference> waiting;  // These may be hits of it.
  };

  // `saved` is what the backlog holds for it.
  Handled Examine(Difference difference, const Difference& saved,
                  bool affordable);
  Unfinished* UnfinishedLike(const Difference& difference);
  Handled LookInto(const Difference& difference, const KnownFaults& faults,
                   bool announces);
  bool OnlyScreeningShows(const Difference& difference);
  // Finishes those that could have the fault's cause. Returns whether any
  // could.
  bool FinishRelatives(const Fault& fault);
  void Finish(std::list<Unfinished>::iterator which);
  Budget* BudgetFor(const Difference& difference, const Fault* namesake);
  // Makes the finding of a known fault if need be. Null if the fault is gone.
  const Fault* FindingOf(const std::string& id);
  bool IsOutOfReach(const Fault& fault);
  bool FailsAsBefore(const Fault& fault, Result& result, Effort effort);
  void WeighFlaky(const std::string& id);

  Builds builds_;
  Checker& checker_;
  Store& store_;
  Backlog backlog_;
  Seconds deadline_;
  bool budgeted_;
  std::function<void(const std::string&)> announce_;
  Seconds opened_ = Now();
  std::list<Unfinished> unfinished_;
  // These have waited for one that is finished.
  std::vector<Difference> released_;
  Seconds finishing_{0};
  Budget duplicates_{tuning::kDuplicateShare,
                     "a reported fault has the same message"};
  Budget regression_duplicates_{tuning::kRegressionDuplicateShare,
                                "a reported regression has the same message"};
  Budget old_faults_{tuning::kOldFaultShare, "the baseline fails there too"};
  std::map<std::string, Failures> flaky_;  // Findings' ids are the keys.
  std::set<std::string> joined_;
  Hits hits_;
  std::vector<std::string> news_;
  std::map<std::string, int64_t> unexamined_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_TRIAGER_H_
