#include "src/campaign/triage_desk.h"

#include <algorithm>

#include "src/base/errors.h"
#include "src/triage/cause.h"

namespace xf {

void RequireHealthy(Checker& checker, const Pipeline& pipeline) {
  std::string problem = checker.SelfTest(pipeline);
  if (!problem.empty() && !IsNative(pipeline)) {
    checker.worker().Refresh();
    problem = checker.SelfTest(pipeline);
  }
  if (!problem.empty()) {
    throw HarnessError("the pipeline " + std::string(pipeline.name) +
                       " is broken: " + problem);
  }
}

const Pipeline* TriageDesk::PipelineFor(const Fault& fault) {
  for (const Pipeline* pipeline : fault.affected) {
    const bool in_use = std::ranges::any_of(
        checker_.options().pipelines, [&](const Pipeline* selected) {
          return std::ranges::count(Lineage(*selected), pipeline) > 0;
        });
    if (in_use && checker_.Unavailable(*pipeline).empty()) return pipeline;
  }
  return nullptr;
}

void TriageDesk::Recheck(const std::string& id, bool file) {
  const Fault* found = store_.Find(id);
  if (found == nullptr) return;
  Fault fault = *found;
  const auto conclude = [&](Store::Status status) {
    store_.SetStatus(id, status, checker_.versions());
  };
  const Pipeline* runnable = PipelineFor(fault);
  if (runnable == nullptr) return conclude(Store::Status::kNotApplicable);
  const bool as_recorded =
      fault.device == checker_.device() && runnable == fault.pipeline;
  fault.pipeline = runnable;
  fault.device = checker_.device();
  const Result result =
      checker_.CheckOne(fault.program, *fault.pipeline,
                        file ? Effort::kExplain : Effort::kNormal);
  if (!SameSymptom(fault.kind, fault.signature, result.verdict)) {
    // One that now fails another way is not fixed, and will be found anew.
    const bool fixed =
        as_recorded && (result.verdict.outcome == Outcome::kOk ||
                        result.verdict.outcome == Outcome::kUnsupported);
    return conclude(fixed ? Store::Status::kFixed
                          : Store::Status::kNotApplicable);
  }
  conclude(Store::Status::kPresent);
  if (!file) return;
  fault.detail = result.verdict.detail;
  fault.versions = checker_.versions();
  store_.FileKnown(std::move(fault), result.graph, checker_);
}

bool TriageDesk::CountHits(const std::string& id, int64_t count) {
  if (!store_.HasFinding(id)) Recheck(id, /*file=*/true);
  if (!store_.HasFinding(id)) return false;
  hits_[id] += count;
  return true;
}

TriageDesk::Handled TriageDesk::Handle(const Program& program,
                                       const Pipeline& pipeline,
                                       const Verdict& verdict,
                                       bool lookalikes) {
  store_.Refresh();
  const auto explanation =
      store_.faults().Explain(program, checker_.device(), pipeline, verdict,
                              [&](const Program& p, const Evaluation&) {
                                return checker_.CheckOne(p, pipeline).verdict;
                              });
  // A known fault that was recorded on a pipeline outside this campaign cannot
  // be rechecked, so its finding is made from the hit.
  const auto out_of_reach = [&](const Fault& fault) {
    return !store_.HasFinding(fault.id) && PipelineFor(fault) == nullptr;
  };
  if (explanation.fault != nullptr &&
      !(explanation.verdict.differs() && out_of_reach(*explanation.fault))) {
    const bool known = explanation.fault->known;
    // A fault that turns out to be gone has left the list, so this ends.
    return CountHits(std::string(explanation.fault->id), 1)
               ? Handled{.known = known}
               : Handle(program, pipeline, verdict, lookalikes);
  }
  const Fault* namesake = explanation.verdict.signature.empty()
                              ? nullptr
                              : store_.faults().Named(explanation.verdict);
  const bool lookalike = namesake != nullptr;
  if (lookalike && !lookalikes)
    return {.known = namesake->known, .lookalike = true};
  RequireHealthy(checker_, pipeline);
  std::optional<Investigation> investigation = Investigate(
      checker_, store_.faults(), explanation.program, pipeline, deadline_);
  if (!investigation) return {.lookalike = lookalike};
  // A known fault that has been fixed must not take in a new one.
  while (const Fault* twin = store_.WithSameCause(investigation->fault)) {
    if (!twin->known || store_.statuses().contains(twin->id) ||
        out_of_reach(*twin))
      break;
    Recheck(std::string(twin->id));
  }
  const Store::Filed filed = store_.File(*investigation, checker_);
  if (filed.is_new) news_.push_back(investigation->fault.title);
  return {filed.is_new, store_.Find(filed.id)->known, lookalike};
}

void TriageDesk::SaveHits() { store_.AddHits(std::exchange(hits_, {})); }

}  // namespace xf
