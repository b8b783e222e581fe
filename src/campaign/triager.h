// What a job does with a difference: ask the baseline, prove that it is a
// reported fault, or publish, investigate and file it. Also rechecks the known
// faults.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_TRIAGER_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_TRIAGER_H_

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "src/outcome/record.h"
#include "src/report/summary.h"
#include "src/search/tuning.h"
#include "src/store/backlog.h"
#include "src/store/store.h"

namespace xf {

struct TriageOptions {
  Question question = Question::kNew;
  // Whether a fault that the baseline has too is investigated at all.
  bool investigates_old = true;
  // If it is set, what cannot change the outcome gets a share of the time.
  bool budgeted = false;
  bool learns = true;  // Whether experiments widen a trigger.
  // It gets a line on each difference that is published before its reduction.
  std::function<void(const std::string&)> announce = [](const std::string&) {};
};

class Triager {
 public:
  // Past the deadline of the target's checker, differences are still settled,
  // and no longer reduced.
  Triager(Builds builds, Store& store, TriageOptions options = {});

  Question question() const { return options_.question; }
  // It has the differences, and whoever takes counts out of it sends them on.
  Record& record() { return record_; }
  // Call with each round's counts, against which failure rates are held.
  void NotePrograms(const PipelineCounts& counts) { programs_ += counts; }

  // Counts a difference as seen, and keeps it on disk. Handle has to follow.
  void Note(const Difference& difference);
  struct Handled {
    Ending ending = Ending::kFinding;
    bool is_new = false;
    // So many other findings have its pipeline, its kind and its function.
    int alike = 0;
  };
  // `published` is the id of its unreduced finding, if it has one.
  Handled Handle(const Difference& difference, std::string published = "");
  // Takes the place of both, for a difference that a native batch has put down
  // to this fault. Returns false, with nothing counted, if that does not hold.
  bool CountHit(const std::string& id, const Difference& difference);

  // Does what one first investigation put off, if there is time for that or if
  // it is `forced`. Returns whether it did.
  bool FinishOne(bool forced = false);
  // Makes a finding of the investigation, or adds it to one. Unless it is
  // `confirmed`, a regression first has to be.
  Store::Filed File(Investigation investigation, bool confirmed = false);

  // Where this campaign can run the fault's program; null if nowhere.
  const Pipeline* PipelineFor(const Fault& fault);
  // With `file`, an entry of a known list that still occurs becomes a finding.
  void Recheck(const std::string& id, bool file = false);

  void SaveHits();
  // The titles of the findings made since the last call.
  std::vector<std::string> TakeNews() { return std::exchange(news_, {}); }

 private:
  // One difference on its way through triage.
  struct Case {
    const Difference& seen;  // The backlog holds this.
    std::string published;
    bool stays_unreduced = false;
    bool is_unjudged = false;
    std::optional<Ending> ending = std::nullopt;
    std::string why_pending = {};
  };
  // Time for investigations that cannot change the outcome.
  struct Budget {
    double share;
    Seconds spent{0};
  };
  // A finding whose trigger is still to be learned.
  struct Unfinished {
    Store::Filed filed;
    Investigation first;
  };

  bool IsOld(const BaselineResult& against) const;
  bool IsLeftAlone(const BaselineResult& against) const;
  Seconds DeadlineFor(Kind kind) const;
  void End(Case& each, Ending ending);
  Handled Examine(Difference difference, Case& each);
  Handled ExamineSkipped(const Difference& difference, Case& each);
  KnownFaults::Explanation Explain(const Difference& difference,
                                   const KnownFaults& faults);
  // Returns the finding that has taken the hit; null if the fault is gone.
  const Fault* AddHit(const std::string& id, const BaselineResult& against);
  bool FailsTooOften(const Fault& known, const Difference& difference);
  bool JoinsOpenFinding(const Difference& difference,
                        const KnownFaults& faults);
  Handled LookInto(Difference difference, const KnownFaults& faults,
                   Case& each);
  void Publish(const Difference& difference, Case& each);
  bool OnlyScreeningShows(const Difference& difference);
  // Finishes those that could have the fault's cause. Returns whether any
  // could.
  bool FinishRelatives(const Fault& fault);
  void Finish(std::list<Unfinished>::iterator which);
  bool IsSpent(const Budget& budget) const;
  // Makes the finding of a known fault if need be. Null if the fault is gone.
  const Fault* FindingOf(const std::string& id);
  bool IsOutOfReach(const Fault& fault);
  bool FailsAsBefore(const Fault& fault, Result& result, Effort effort);

  Builds builds_;
  Checker& checker_;
  Store& store_;
  Backlog backlog_;
  TriageOptions options_;
  Record record_;
  PipelineCounts programs_;
  Seconds opened_ = Now();
  std::list<Unfinished> unfinished_;
  std::vector<Fault> unreduced_;  // There was no time left to reduce these.
  Budget finishing_{tuning::kFinishingShare};
  Budget duplicates_{tuning::kDuplicateShare};
  Budget old_faults_{tuning::kOldFaultShare};
  // For each known fault, its hits that no trigger of its list foretold.
  Hits unforeseen_;
  // These have not been seen to fail in this run: the lists' entries, and the
  // findings of earlier runs.
  std::set<std::string> unproven_;
  Hits hits_;
  std::vector<std::string> news_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_TRIAGER_H_
