#include "src/campaign/triager.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <tuple>

#include "src/base/text.h"
#include "src/triage/identity.h"

namespace xf {
namespace {

// If both builds failed equally often, one in 32 would get this far.
constexpr int kFlakyFailures = 5;
// Each time that it is seen, a flaky program gets this much more.
constexpr int kFlakyRounds = 50;
constexpr Seconds kFlakyTime{5};
constexpr size_t kMostWaiting = 6;

std::optional<bool> IsRegression(const BaselineResult& result) {
  return result.known() ? std::optional(result.regression()) : std::nullopt;
}

int CountAlike(const KnownFaults& faults, const Fault& fault) {
  const auto traits = [](const Fault& each) {
    return std::tuple(each.pipeline, each.kind,
                      each.step.told() ? each.step.stack[0].function : "");
  };
  return static_cast<int>(std::ranges::count_if(
      faults.faults() | std::views::values, [&](const Fault& other) {
        return !other.known && other.id != fault.id &&
               traits(other) == traits(fault);
      }));
}

}  // namespace

const Pipeline* Triager::PipelineFor(const Fault& fault) {
  for (const Pipeline* pipeline : fault.affected) {
    const bool in_use = std::ranges::any_of(
        checker_.options().pipelines, [&](const Pipeline* selected) {
          return Inherits(*selected, *pipeline);
        });
    if (in_use && checker_.Unavailable(*pipeline).empty()) return pipeline;
  }
  return nullptr;
}

// A known fault that was recorded on a pipeline outside this campaign cannot be
// rechecked, so its finding is made from a hit.
bool Triager::IsOutOfReach(const Fault& fault) {
  return !store_.HasFinding(fault.id) && PipelineFor(fault) == nullptr;
}

// A known fault with no site is told by its wrong values. One that reads stale
// memory gives others each time, so a change counts only if it comes twice.
bool Triager::FailsAsBefore(const Fault& fault, Result& result, Effort effort) {
  const bool by_values =
      fault.known && fault.site.empty() && fault.signature.empty();
  const auto matches = [&] {
    return FailsAsRecorded(fault, result) &&
           (!by_values || result.verdict.detail == fault.detail);
  };
  if (matches() || !result.verdict.differs()) return matches();
  const Verdict first = result.verdict;
  checker_.Refresh();
  result = checker_.CheckOne(fault.program, *fault.pipeline, effort);
  return matches() || (first.signature.empty() && result.verdict.differs() &&
                       result.verdict.detail != first.detail);
}

void Triager::Recheck(const std::string& id, bool file) {
  const Fault* found = store_.Find(id);
  if (found == nullptr) return;
  Fault fault = *found;
  const Pipeline* runnable = PipelineFor(fault);
  const Versions versions = checker_.versions();
  if (runnable == nullptr)
    return store_.SetStatus(id, Rechecked::kNotApplicable, versions);
  const bool as_recorded =
      fault.device == checker_.device() && runnable == fault.pipeline;
  fault.pipeline = runnable;
  fault.device = checker_.device();
  const Effort effort = file || (!fault.site.empty() && !IsFailure(fault.kind))
                            ? Effort::kExplain
                            : Effort::kNormal;
  Result result = checker_.CheckOne(fault.program, *runnable, effort);
  const bool same = as_recorded && !fault.flaky
                        ? FailsAsBefore(fault, result, effort)
                        : SameSymptom(fault, result.verdict);
  if (!same && !as_recorded)
    return store_.SetStatus(id, Rechecked::kNotApplicable, versions);
  if (result.verdict.ok())
    return store_.SetStatus(id, Rechecked::kFixed, versions);

  Baseline& baseline = builds_.baseline;
  BaselineResult against =
      baseline.Compare(fault.program, *runnable, result.verdict);
  if (against.regression() && !fault.IsRegression())
    against = baseline.CompareAfresh(checker_, fault.program, *runnable);
  std::optional<OnBaseline> record = Record(baseline, against);
  if (!same) {
    // If it is a regression, the finding of its new failure says so.
    if (record) record->regression = false;
    store_.SetStatus(id, Rechecked::kChanged, versions, record);
    if (!IsFault(result.verdict, against)) return;
    Investigation changed = Investigate(
        builds_, {}, {fault.program, runnable, result.verdict, against},
        Depth::kBlameOnly, deadline_);
    changed.fault.changed_from = id;
    File(changed);
    return;
  }
  const bool was_news = store_.HasFinding(id) && !fault.known;
  store_.SetStatus(id, Rechecked::kPresent, versions, record);
  if (file || against.regression()) {
    fault.detail = result.verdict.detail;
    fault.versions = versions;
    fault.baseline = record;
    store_.FileListed(fault, result.graph, builds_);
  }
  if (const Fault* now = store_.Find(id);
      !was_news && now != nullptr && !now->known)
    news_.push_back(fault.title);
}

const Fault* Triager::FindingOf(const std::string& id) {
  const auto finding = [&] {
    const Fault* fault = store_.Find(id);
    return fault == nullptr ? nullptr : store_.FindingFor(*fault);
  };
  // An entry that shares a finding is run once, to learn whether it stands.
  if (!store_.HasFinding(id) &&
      (joined_.insert(id).second || finding() == nullptr))
    Recheck(id, /*file=*/true);
  return finding();
}

bool Triager::CountHits(const std::string& id, int64_t count) {
  const Fault* finding = FindingOf(id);
  if (finding != nullptr) hits_[finding->id] += count;
  return finding != nullptr;
}

Store::Filed Triager::File(const Investigation& investigation) {
  // A known fault that has been fixed must not take in a new one, and whether
  // it may take in a regression depends on what the baseline says of it today.
  const Fault& fault = investigation.fault;
  std::vector<std::string> suspects;
  for (const auto& [id, other] : store_.faults().faults()) {
    if (other.known && !store_.statuses().contains(id) &&
        (SameProgram(other, fault) || SameCause(other, fault)) &&
        !IsOutOfReach(other))
      suspects.push_back(id);
  }
  for (const std::string& id : suspects) {
    const Fault* twin = store_.TwinOf(fault);
    if (twin != nullptr && store_.statuses().contains(twin->id)) break;
    if (!store_.statuses().contains(id)) Recheck(id);
  }
  const Store::Filed filed = store_.File(investigation, builds_);
  if (filed.is_new) news_.push_back(fault.title);
  return filed;
}

// One pass on the baseline says little of a program that mostly passes here
// too.
void Triager::WeighFlaky(const std::string& id) {
  const Fault fault = *store_.Find(id);
  Failures& failures = flaky_[id];
  if (!fault.flaky || fault.known || fault.IsRegression() ||
      failures.on_baseline > 0)
    return;
  Checker& baseline = builds_.baseline.checker();
  checker_.Refresh();
  baseline.Refresh();
  const Seconds until = budgeted_ ? Now() + kFlakyTime : Seconds::max();
  for (int round = 0; round < kFlakyRounds && Now() < until; ++round) {
    if (!baseline.CheckOne(fault.program, *fault.pipeline).verdict.ok()) {
      ++failures.on_baseline;
      return;
    }
    if (SameSymptom(
            fault, checker_.CheckOne(fault.program, *fault.pipeline).verdict) &&
        ++failures.here == kFlakyFailures) {
      return store_.SetStatus(
          id, Rechecked::kPresent, checker_.versions(),
          Record(builds_.baseline, {.change = Change::kRegression}));
    }
  }
}

Triager::Budget* Triager::BudgetFor(const Difference& difference,
                                    const Fault* namesake) {
  const BaselineResult& against = difference.against;
  // A regression may wait only if its namesake fails the run already.
  if (against.regression())
    return namesake != nullptr && !namesake->known ? &regression_duplicates_
                                                   : nullptr;
  if (namesake != nullptr) return &duplicates_;
  return against.known() ? &old_faults_ : nullptr;
}

Triager::Handled Triager::Examine(Difference difference,
                                  const Difference& saved, bool affordable) {
  const auto& [program, pipeline, verdict, against] = difference;
  if (!against.known())
    difference.against =
        builds_.baseline.Compare(program, *pipeline, verdict, Effort::kScreen);
  if (verdict.refuses() && against.known() && !against.regression()) return {};
  if (!against.regression()) {
    if (Now() > deadline_ - tuning::kTriageGrace / 2)
      return {.passed_over = "the run's time was up"};
    if (!affordable)
      return {.passed_over = "its lane had spent its time for investigations"};
  }

  store_.Refresh();
  const KnownFaults faults = store_.faults().For(IsRegression(against));
  KnownFaults::Locate locate;
  // If the baseline fails in just the same way, no wrong node has to be found.
  if (against.change != Change::kNone && !pipeline->native) {
    locate = [&](const Program& p, const Verdict& v) {
      return OriginOf(
          checker_.CheckOne(p, *pipeline, Effort::kExplain).divergence, v.kind);
    };
  }
  auto explanation = faults.Explain(
      program, checker_.device(), *pipeline, verdict,
      [&](const Program& p, const Evaluation&) {
        return checker_.CheckOne(p, *pipeline, Effort::kScreen).verdict;
      },
      locate);
  if (const Fault* fault = explanation.fault) {
    if (!IsOutOfReach(*fault)) {
      // A fault that turns out to be gone has left the list, and one that is no
      // regression any more has left `faults`, so this ends.
      const bool stands =
          FindingOf(fault->id) != nullptr &&
          store_.faults().faults().contains(fault->id) &&
          MayTakeIn(*store_.Find(fault->id), IsRegression(against));
      if (!stands || !CountHits(fault->id, 1))
        return Examine(std::move(difference), saved, affordable);
      return {.known = store_.Find(fault->id)->known};
    }
  } else if (explanation.program.statements.size() !=
             program.statements.size()) {
    // What is left without the reported faults is a difference of its own.
    return Examine({std::move(explanation.program), pipeline,
                    std::move(explanation.verdict)},
                   saved, affordable);
  }

  if (Unfinished* like = UnfinishedLike(difference)) {
    if (like->waiting.size() < kMostWaiting) like->waiting.push_back(saved);
    return {.passed_over = "a finding like it has yet to get its trigger"};
  }
  const Fault* namesake = faults.Named(verdict);
  Budget* budget = budgeted_ ? BudgetFor(difference, namesake) : nullptr;
  const Seconds begun = Now();
  if (budget != nullptr && budget->spent > (begun - opened_) * budget->share)
    return {.known = namesake != nullptr && namesake->known,
            .passed_over = budget->excuse};
  const Handled handled = LookInto(difference, faults, budget == nullptr);
  if (budget != nullptr && (!handled.is_new || budget == &old_faults_))
    budget->spent += Now() - begun;
  return handled;
}

Triager::Unfinished* Triager::UnfinishedLike(const Difference& difference) {
  for (Unfinished& each : unfinished_) {
    if (MayTakeIn(each.first.fault, IsRegression(difference.against)) &&
        LooksLike(each.first.fault, difference.program, *difference.pipeline,
                  difference.verdict))
      return &each;
  }
  return nullptr;
}

// What comes and goes stays away under screening too, most of the time.
bool Triager::OnlyScreeningShows(const Difference& difference) {
  checker_.Refresh();
  const auto verdict = [&](Effort effort) {
    return checker_.CheckOne(difference.program, *difference.pipeline, effort)
        .verdict;
  };
  return verdict(Effort::kScreen).symptom() == difference.verdict.symptom() &&
         verdict(Effort::kNormal).symptom() != difference.verdict.symptom();
}

Triager::Handled Triager::LookInto(const Difference& difference,
                                   const KnownFaults& faults, bool announces) {
  checker_.RequireHealthy(*difference.pipeline);
  Investigation investigation =
      Investigate(builds_, faults, difference, Depth::kFirst, deadline_, [&] {
        if (!announces || !announce_) return;
        announce_(fmt::format(
            "confirmed, and now to be reduced: {}{}: {}",
            difference.against.regression() ? "a regression on " : "",
            difference.pipeline->name,
            OneLine(difference.verdict.detail, 160)));
      });
  if (investigation.fault.triggers.empty() && OnlyScreeningShows(difference)) {
    CountUnexamined("differences that only screening shows", 1);
    return {};
  }
  if (investigation.finish &&
      (!budgeted_ || FinishRelatives(investigation.fault)))
    investigation = investigation.finish();
  const Store::Filed filed = File(investigation);
  if (investigation.fault.flaky && difference.against.regression())
    WeighFlaky(filed.id);
  if (investigation.finish)
    unfinished_.push_back({.filed = filed, .first = std::move(investigation)});
  const Fault& finding = *store_.Find(filed.id);
  return {.is_new = filed.is_new,
          .known = finding.known,
          .alike = CountAlike(store_.faults(), finding)};
}

bool Triager::FinishRelatives(const Fault& fault) {
  const auto is_relative = [&](const Fault& other) {
    return MayTakeIn(other, fault.baseline ? std::optional(fault.IsRegression())
                                           : std::nullopt) &&
           MayShareCause(other, fault);
  };
  store_.Refresh();
  for (auto next = unfinished_.begin();
       next != unfinished_.end() && store_.TwinOf(fault) == nullptr;) {
    if (const auto each = next++; is_relative(each->first.fault)) Finish(each);
  }
  // A duplicate that is told by a program which is not minimal may be none.
  if (store_.TwinOf(fault) != nullptr) return !fault.minimal;
  return std::ranges::any_of(store_.faults().faults(), [&](const auto& entry) {
    return is_relative(entry.second);
  });
}

void Triager::Finish(std::list<Unfinished>::iterator which) {
  const Seconds begun = Now();
  store_.Amend(which->filed, which->first.finish(), builds_);
  std::ranges::move(which->waiting, std::back_inserter(released_));
  unfinished_.erase(which);
  finishing_ += Now() - begun;
}

bool Triager::FinishOne(bool forced) {
  if (!released_.empty()) {
    for (const Difference& each : std::exchange(released_, {})) Handle(each);
    return true;
  }
  const auto first =
      std::ranges::max_element(unfinished_, {}, [](const Unfinished& each) {
        return std::tuple(!each.waiting.empty(),
                          each.first.fault.IsRegression(), each.waiting.size(),
                          each.filed.is_new);
      });
  if (first == unfinished_.end()) return false;
  const double share = first->waiting.empty() ? tuning::kFinishingShare
                                              : tuning::kUrgentFinishingShare;
  if (!forced && finishing_ > (Now() - opened_) * share) return false;
  Finish(first);
  return true;
}

Triager::Handled Triager::Handle(const Difference& difference,
                                 bool affordable) {
  Save(difference);
  const Handled handled = Examine(difference, difference, affordable);
  if (handled.passed_over.empty()) {
    backlog_.Remove(difference);
  } else if (!backlog_.PassOver(difference, checker_.device(),
                                handled.passed_over)) {
    CountUnexamined("differences where " + std::string(handled.passed_over), 1);
  }
  return handled;
}

void Triager::SaveHits() { store_.AddHits(std::exchange(hits_, {})); }

}  // namespace xf
