#include "src/target/baseline.h"

#include <algorithm>

#include "src/base/errors.h"

namespace xf {

Baseline::Baseline(const Path& python, CheckerOptions of_target) {
  if (python.empty()) return;
  of_target.python = python;
  of_target.native_in_worker = true;
  of_target.diagnose = false;
  checker_.emplace(std::move(of_target));
}

void Baseline::RequireHealthy(const Pipelines& pipelines) {
  if (!given()) return;
  checker_->RequireAvailable();
  bool any = false;
  for (const Pipeline* pipeline : pipelines) {
    if (!Runs(*pipeline)) continue;
    checker_->RequireHealthy(*pipeline);
    any = true;
  }
  if (!any && !pipelines.empty()) {
    throw HarnessError("the baseline can run none of the pipelines: " +
                       checker_->Unavailable(*pipelines[0]));
  }
}

BaselineResult Baseline::Compare(const Program& program,
                                 const Pipeline& pipeline, const Verdict& now,
                                 Effort effort) {
  if (!Runs(pipeline)) return {};
  if (now.symptom() == Kind::kNone) return {.change = Change::kNone};
  Verdict before =
      checker_->CheckOne(program, pipeline, EffortFor(now.kind, effort))
          .verdict;
  return {ChangeBetween(before, now), std::move(before)};
}

BaselineResult Baseline::CompareAfresh(Checker& target, const Program& program,
                                       const Pipeline& pipeline) {
  target.Refresh();
  checker().Refresh();
  return Compare(program, pipeline, target.CheckOne(program, pipeline).verdict);
}

}  // namespace xf
