#include "src/campaign/findings.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/program/text.h"
#include "src/report/finding_files.h"
#include "src/triage/cause.h"

namespace xf {

Findings::Findings(Builds builds, Store& store)
    : builds_(builds), store_(store) {
  // That a flaky program passes once shows nothing.
  for (const auto& [id, fault] : store.faults().faults()) {
    if (!fault.flaky) unproven_.insert(id);
  }
}

const Pipeline* Findings::PipelineFor(const Fault& fault) const {
  for (const Pipeline* pipeline : fault.affected) {
    if (RunsWith(builds_.target.options().pipelines, *pipeline) &&
        builds_.target.Unavailable(*pipeline).empty())
      return pipeline;
  }
  return nullptr;
}

// Upstream asks which settings do not have the fault.
Pipelines Findings::RightRoutes(const Fault& fault) const {
  constexpr double kMostSeconds = 0.2;
  Checker& checker = builds_.target;
  Pipelines others;
  for (const Pipeline* each : DefaultPipelines(Use::kCampaigns)) {
    if (each->shipped && !Inherits(*each, *fault.pipeline) &&
        each->seconds < kMostSeconds &&
        RunsWith(checker.options().pipelines, *each))
      others.push_back(each);
  }
  const Evaluation evaluation = Evaluate(fault.program, checker.device());
  if (others.empty() || !evaluation.valid()) return {};
  Pipelines right;
  for (const Result& result :
       checker.Check(fault.program, evaluation, others, Effort::kHasty)
           .results) {
    if (result.verdict.ok()) right.push_back(result.pipeline);
  }
  return right;
}

// The search takes shortcuts, so a finding has to fail as a user runs it too.
Path Findings::Draft(Fault& fault, const std::string& graph, bool brief) {
  Checker& checker = builds_.target;
  const Path draft = store_.NewDraft();
  const auto failure_of = [&](const Path& script) {
    return checker.ScriptFailure(
        script, checker.Timeout({fault.pipeline}, EffortFor(fault.kind)));
  };
  const Path script = WriteEvidence(draft, fault, graph, checker, brief);
  if (brief) {
    std::optional<std::string> output = failure_of(script);
    if (!output)
      output = failure_of(
          WriteEvidence(draft, fault, graph, checker, /*brief=*/false));
    fault.flaky = fault.flaky || !output;
    if (output) WriteFile(draft / kOutputFile, *output);
    WriteFile(draft / kEnvironmentFile, checker.Environment());
    fault.right_on = RightRoutes(fault);
  }
  WriteBugReport(draft, fault);
  return draft;
}

std::string Findings::FileUnreduced(const Fault& fault) {
  Fault written = fault;
  return store_.AddUnreduced(Draft(written, "", /*brief=*/false), fault);
}

const Fault& Findings::File(const Fault& fault, const std::string& graph) {
  // A listed fault that has been mended must not count a new one, and a finding
  // that was fixed comes back only if its own program fails.
  store_.Refresh();
  std::vector<std::string> suspects;
  const Comparable hit(fault);
  for (auto [id, old] : store_.dormant()) {
    old.baseline = fault.baseline;
    if (IsDuplicate(old, hit)) suspects.push_back(id);
  }
  Fault plain = fault;
  plain.baseline.reset();
  const Comparable plain_hit(plain);
  for (const auto& [id, other] : store_.faults().faults()) {
    if (other.known && PipelineFor(other) != nullptr &&
        IsDuplicate(other, plain_hit))
      suspects.push_back(id);
  }
  for (const std::string& id : suspects) {
    const Fault* twin = store_.TwinOf(fault);
    if (twin != nullptr && store_.statuses().contains(twin->id)) break;
    if (!store_.statuses().contains(id)) Recheck(id);
  }

  const Fault* twin = store_.TwinOf(fault);
  std::string id = twin == nullptr ? "" : twin->id;
  if (twin != nullptr && store_.HasFinding(id)) {
    store_.Join(id, fault);
  } else {
    Fault written = fault;
    if (twin != nullptr) {
      written.id = id;
      written.known = true;
      written.CopyNotes(*twin);
      written.cause = twin->cause;
      Absorb(written, *twin);
    } else {
      // Its id and its cause may be those of a known fault that it is not.
      written.id = FirstFree(fault.id, [&](const std::string& name) {
        return store_.listed().faults().contains(name);
      });
      if (std::ranges::count(
              store_.faults().faults(), fault.cause,
              [](const auto& entry) { return entry.second.cause; }) > 0)
        written.cause = Hashed(fault.cause, FormatProgram(fault.program));
    }
    const Path draft = Draft(written, graph, /*brief=*/!fault.flaky);
    id = store_.Add(draft, written, fault);
    if (!written.known && id.starts_with(written.id))
      news.push_back(fault.title);
  }
  WriteBugReport(store_.FolderOf(id), *store_.Find(id));
  return *store_.Find(id);
}

const Fault* Findings::CountHit(const std::string& id, Change change) {
  // A fault that has been mended must not count the hits of a new one.
  if (store_.FindingFor(*store_.Find(id)) == nullptr ||
      (unproven_.contains(id) && !store_.statuses().contains(id)))
    Recheck(id, /*file=*/true);
  const auto fault = store_.faults().faults().find(id);
  if (fault == store_.faults().faults().end() ||
      !CanMerge(fault->second, change))
    return nullptr;
  const Fault* finding = store_.FindingFor(fault->second);
  if (finding != nullptr) ++hits_[finding->id];
  return finding;
}

// A known fault with no site is told by its wrong values. One that reads stale
// memory gives others each time, so a change counts only if it comes twice.
bool Findings::FailsAsBefore(const Fault& fault, Result& result,
                             Effort effort) const {
  const bool by_values =
      fault.known && fault.site.empty() && fault.signature.empty();
  const auto matches = [&] {
    return FailsAsRecorded(fault, result) &&
           (!by_values || result.verdict.detail == fault.detail);
  };
  if (matches() || !result.verdict.differs()) return matches();
  const Verdict first = result.verdict;
  builds_.target.Refresh();
  result = builds_.target.CheckOne(fault.program, *fault.pipeline, effort);
  return matches() || (first.signature.empty() && result.verdict.differs() &&
                       result.verdict.detail != first.detail);
}

void Findings::Recheck(const std::string& id, bool file) {
  auto& [checker, baseline] = builds_;
  Fault fault = *store_.Find(id);
  const bool was_open = store_.faults().faults().contains(id) && !fault.known;
  const Pipeline* pipeline = PipelineFor(fault);
  const Versions versions = checker.versions();
  if (pipeline == nullptr)
    return store_.SetStatus(id, Rechecked::kNotApplicable, versions);
  const bool as_recorded =
      fault.device == checker.device() && pipeline == fault.pipeline;
  fault.pipeline = pipeline;
  fault.device = checker.device();
  const Effort effort =
      EffortFor(fault.kind, file || !fault.site.empty() ? Effort::kExplain
                                                        : Effort::kNormal);
  Result result = checker.CheckOne(fault.program, *pipeline, effort);
  const bool same = as_recorded && !fault.flaky
                        ? FailsAsBefore(fault, result, effort)
                        : SameSymptom(fault, result.verdict);
  const Verdict& verdict = result.verdict;
  if (!same && !as_recorded)
    return store_.SetStatus(id, Rechecked::kNotApplicable, versions);
  // The author of a back end may mend a wrong result by refusing the input.
  const bool now_refuses = verdict.refuses() && !same &&
                           !fault.IsRegression() && !pipeline->file.empty();
  if (verdict.ok() || now_refuses)
    return store_.SetStatus(id, Rechecked::kFixed, versions);

  BaselineResult against = baseline.Compare(fault.program, *pipeline, verdict);
  if (against.unjudged())
    ++record.unjudged[against.WhyUnjudged(*pipeline, verdict)];
  if (against.regression() && !(same && fault.IsRegression()))
    against =
        baseline.Confirm(checker, verdict, against, fault.program, *pipeline);
  fault.baseline = Stored(baseline, against);
  if (!same) {
    // If it is a regression, the finding of its new failure says so.
    if (fault.baseline) fault.baseline->regression = false;
    store_.SetStatus(id, Rechecked::kChanged, versions, fault.baseline);
    if (verdict.skipped() || !IsFault(verdict, against)) return;
    Investigation investigation(builds_,
                                {fault.program, pipeline, verdict, against});
    if (investigation.Confirm()) investigation.Conclude();
    Fault changed = investigation.fault();
    changed.changed_from = id;
    File(changed, investigation.graph());
    return;
  }
  store_.SetStatus(id, Rechecked::kPresent, versions, fault.baseline);
  fault.known = store_.listed().Excuses(fault);
  if (!store_.HasFinding(id) &&
      (against.regression() || (file && store_.FindingFor(fault) == nullptr))) {
    fault.detail = verdict.detail;
    fault.versions = versions;
    store_.Add(Draft(fault, result.graph, /*brief=*/!fault.known), fault,
               fault);
  }
  if (!was_open && !fault.known) news.push_back(fault.title);
}

}  // namespace xf
