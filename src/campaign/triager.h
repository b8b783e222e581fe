// Takes each difference to its ending: old, a hit of a reported fault, or a
// finding. A finding is published at once, and then reduced in slices.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_TRIAGER_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_TRIAGER_H_

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "src/campaign/findings.h"
#include "src/campaign/loop.h"
#include "src/store/backlog.h"

namespace xf {

struct TriageOptions {
  Question question = Question::kNew;
  // Whether a fault that the baseline has too is investigated at all.
  bool investigates_old = true;
  bool learns = true;  // Whether repeated hits are reduced, for their triggers.
  Clock clock = Now;
  // It is called after each difference, with a line if the user should know.
  std::function<void(const std::string&)> report = [](const std::string&) {};
};

class Triager {
 public:
  // Past the deadline of the target's checker, differences are still confirmed,
  // and no longer reduced.
  explicit Triager(Findings& findings, TriageOptions options = {});

  Question question() const { return options_.question; }

  // Keeps them on disk, and does what cannot wait. `published` is the id of an
  // unreduced finding that an earlier run made of the only one.
  void Take(const std::vector<Difference>& differences,
            const std::string& published = "");
  // Call with each batch's counts, against which failure rates are held.
  void NotePrograms(const PipelineCounts& counts) { programs_ += counts; }

  // So many differences can have their reduction now. A slice goes to one.
  size_t CountReductions() const;
  // A reduction counts for less with each slice that it has had.
  double Urgency() const;
  void Reduce();
  // The same, for those that cannot change the outcome.
  size_t CountLessons() const { return lessons_.size(); }
  void Learn();
  // Ends what is left, as unreduced findings or as pending behind one.
  void Close();

  // Reduces the difference in one go, and returns its finding.
  const Fault& Investigate(const Difference& difference);

 private:
  // One difference on its way through triage.
  struct Case {
    Difference seen;         // The backlog holds this.
    Difference left = seen;  // It lacks the triggers that did not cure it.
    std::optional<Investigation> investigation = {};
    std::string published = {};
    std::optional<Ending> ending = {};
    int slices = 0;
    bool is_lesson = false;     // It has had its ending already.
    bool is_examined = false;   // Only its reduction is left.
    bool is_confirmed = false;  // Both builds have run it again.
  };

  bool IsOld(const BaselineResult& against) const;
  bool IsLate(const Case& each) const;
  bool IsReady(const Case& each) const;
  bool Waits(const Case& each) const;
  // These return the ending, unless the case has more to come.
  std::optional<Ending> Examine(Case& each);
  std::optional<Ending> Confirm(Case& each);
  void Advance(std::list<Case>& queue, std::list<Case>::iterator each,
               bool reduces);
  const Fault& File(Case& each);
  void End(Case& each, Ending ending, const std::string& why_pending = "");
  void Postpone(const Case& each);
  bool FailsTooOften(const Fault& known, const Difference& difference);
  bool OnlyScreeningShows(const Difference& difference);

  Findings& findings_;
  Store& store_;
  Builds builds_;
  Backlog backlog_;
  TriageOptions options_;
  std::list<Case> open_;
  std::list<Case> lessons_;
  PipelineCounts programs_;
  Hits unforeseen_;  // No listed trigger of the known cause foretold these.
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_TRIAGER_H_
