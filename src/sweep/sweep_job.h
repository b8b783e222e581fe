// One job's part of a sweep. A case's verdict must not depend on the cases that
// share its module, so one that could have company always gets some, and its
// hash decides whether it is screened.

#ifndef EXPORTFUZZ_SRC_SWEEP_SWEEP_JOB_H_
#define EXPORTFUZZ_SRC_SWEEP_SWEEP_JOB_H_

#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "src/sweep/runner.h"

namespace xf {

class SweepJob {
 public:
  using Emit = std::function<void(const SweptCase&)>;

  // The suite is complete. Throws HarnessError if a pipeline cannot run.
  SweepJob(const SweepOptions& options, Suite& suite, Stripe job, Emit emit);

  Versions versions() { return checker_.versions(); }
  bool done() const;
  // Checks the next pack.
  void Step();
  // Returns the CPU time of the job and its worker. Throws HarnessError if a
  // pipeline has broken down meanwhile.
  Seconds Close();

 private:
  // A pipeline and those that it starts from share their packs.
  struct Lane {
    Pipelines route;
    CaseQueue queue;
    size_t drawn = 0;
    // These wait to fill a pack for the real route.
    std::vector<Candidate> unscreened = {};

    bool done() const { return queue.exhausted() && unscreened.empty(); }
  };

  const Case& CaseOf(const Candidate& candidate) const;
  const Verdict* Earlier(const Candidate& candidate,
                         const Pipeline& pipeline) const;
  CaseQueue::Admission Admit(const Candidate& candidate, Lane& lane) const;
  Program ModuleOf(std::span<const Candidate> cases) const;
  std::vector<Verdict> Check(const Program& program, const Pipelines& route,
                             Effort effort);
  // Returns the pipelines on which some of the cases are not ok.
  std::set<const Pipeline*> Bisect(std::span<const Candidate> cases,
                                   const Pipelines& route, Effort effort,
                                   Lane& lane);
  // Labels known differences. Others, and what got worse, are run again on the
  // real route.
  std::map<const Pipeline*, CaseVerdict> Confirm(
      const Candidate& candidate, const Pipelines& route,
      const std::vector<Verdict>& seen);
  std::string KnownAs(const Program& program, const Pipeline& pipeline,
                      const Verdict& verdict) const;

  const SweepOptions& options_;
  const Suite& suite_;
  Emit emit_;
  Checker checker_;
  Candidate companion_;
  std::vector<Lane> lanes_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SWEEP_SWEEP_JOB_H_
