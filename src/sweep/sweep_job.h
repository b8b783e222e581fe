// One job's part of a sweep. A case's verdict must not depend on the cases that
// share its module, so one that could have company always gets some, and its
// hash decides whether it is screened.

#ifndef EXPORTFUZZ_SRC_SWEEP_SWEEP_JOB_H_
#define EXPORTFUZZ_SRC_SWEEP_SWEEP_JOB_H_

#include <functional>
#include <map>
#include <vector>

#include "src/search/suite_source.h"
#include "src/search/support.h"
#include "src/sweep/runner.h"

namespace xf {

class SweepJob {
 public:
  using Emit = std::function<void(const SweptCase&)>;

  // The suite is complete. Throws HarnessError if a pipeline cannot run.
  SweepJob(const SweepOptions& options, Suite& suite, Shard job, Emit emit);

  Versions versions() { return checker_.versions(); }
  bool done() const { return routes_.empty(); }
  // Takes the next case for each route, and checks the packs that are full.
  void Step();
  // Returns the CPU time of the job and its worker. Throws HarnessError if a
  // pipeline has broken down meanwhile.
  Seconds Close();

 private:
  // A pipeline and those that it starts from share their packs.
  struct Route {
    Pipelines pipelines;
    Support support;
    std::map<Effort, Packer> packers = {};
  };

  const Case& CaseOf(const Candidate& candidate) const;
  const Verdict* Earlier(const Candidate& candidate,
                         const Pipeline& pipeline) const;
  void Check(Route& route, std::vector<Candidate> cases, Effort effort);
  CaseVerdict Confirm(const Execution::Answer& answer);
  std::string KnownAs(const Program& program, const Pipeline& pipeline,
                      const Verdict& verdict) const;

  const SweepOptions& options_;
  const Suite& suite_;
  Emit emit_;
  Checker checker_;
  Baseline none_;
  Executor executor_;
  SuiteSource source_;
  std::vector<Route> routes_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SWEEP_SWEEP_JOB_H_
