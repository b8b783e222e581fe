#include "src/campaign/triager.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <tuple>

#include "src/base/text.h"
#include "src/feature/describe.h"
#include "src/triage/identity.h"

namespace xf {
namespace {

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

Ending EndingIn(const Fault& finding) {
  return finding.known ? Ending::kKnown : Ending::kFinding;
}

}  // namespace

Triager::Triager(Builds builds, Store& store, TriageOptions options)
    : builds_(builds),
      checker_(builds.target),
      store_(store),
      backlog_(store.folder()),
      options_(std::move(options)) {
  // That a flaky program passes once shows nothing.
  for (const auto& [id, fault] : store.faults().faults()) {
    if (!fault.flaky) unproven_.insert(id);
  }
}

const Fault* Triager::AddHit(const std::string& id,
                             const BaselineResult& against) {
  const Fault* finding = FindingOf(id);
  if (finding == nullptr || !store_.faults().faults().contains(id) ||
      !MayTakeIn(*store_.Find(id), IsRegression(against)))
    return nullptr;
  ++hits_[finding->id];
  return finding;
}

bool Triager::CountHit(const std::string& id, const Difference& difference) {
  const Fault* finding =
      difference.against.regression() || difference.against.unjudged()
          ? nullptr
          : AddHit(id, difference.against);
  if (finding == nullptr) return false;
  record_.Count(IsOld(difference.against) ? Ending::kOld : EndingIn(*finding));
  return true;
}

Store::Filed Triager::File(Investigation investigation, bool confirmed) {
  Fault& fault = investigation.fault;
  if (fault.IsRegression() && !confirmed) {
    fault.baseline->regression =
        builds_.baseline
            .Confirm(checker_, investigation.verdict, {}, fault.program,
                     *fault.pipeline)
            .confirmed;
  }
  // A known fault that has been fixed must not take in a new one, and whether
  // it may take in a regression depends on what the baseline says of it today.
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

bool Triager::IsOld(const BaselineResult& against) const {
  return question() == Question::kRegression && against.known() &&
         !against.regression();
}

// Builds that fail in different ways may have a regression beside an old fault,
// which a reduction would set free.
bool Triager::IsLeftAlone(const BaselineResult& against) const {
  return IsOld(against) && !options_.investigates_old &&
         against.change == Change::kNone;
}

// Every run of a hang costs a whole timeout.
Seconds Triager::DeadlineFor(Kind kind) const {
  return checker_.options().deadline +
         (kind == Kind::kHang ? -tuning::kGrace : tuning::kGrace);
}

bool Triager::IsSpent(const Budget& budget) const {
  return options_.budgeted && budget.spent > (Now() - opened_) * budget.share;
}

void Triager::Note(const Difference& difference) {
  ++record_.differences.seen;
  if (!IsLeftAlone(difference.against))
    backlog_.Save(difference, checker_.device());
}

// A published difference is a finding, until its reduction shows what it is.
void Triager::End(Case& each, Ending ending) {
  std::map<Ending, int64_t>& endings = record_.differences.endings;
  if (each.ending) --endings[*each.ending];
  ++endings[*(each.ending = ending)];
  if (ending == Ending::kPending) {
    backlog_.Save(each.seen, checker_.device(), each.why_pending);
  } else {
    backlog_.Remove(each.seen);
  }
}

Triager::Handled Triager::Handle(const Difference& difference,
                                 std::string published) {
  Case each{.seen = difference, .published = std::move(published)};
  const Handled handled = Examine(difference, each);
  if (!each.published.empty() && !each.stays_unreduced)
    store_.Withdraw(each.published);
  End(each, handled.ending);
  return handled;
}

// It cannot run here and can on the baseline, so there is nothing to reduce.
Triager::Handled Triager::ExamineSkipped(const Difference& difference,
                                         Case& each) {
  const auto& [program, pipeline, verdict, against] = difference;
  if (!builds_.baseline.Confirm(checker_, verdict, against, program, *pipeline)
           .confirmed)
    return {.ending = Ending::kGone};
  each.why_pending = against.WhyUnjudged(*pipeline, verdict);
  ++record_.unjudged[each.why_pending];
  return {.ending = Ending::kPending};
}

KnownFaults::Explanation Triager::Explain(const Difference& difference,
                                          const KnownFaults& faults) {
  const Pipeline& pipeline = *difference.pipeline;
  // What is old cannot change the outcome, whichever fault it is.
  const KnownFaults::Locate locate =
      IsOld(difference.against) || pipeline.native
          ? nullptr
          : LocateOn(checker_, pipeline);
  return faults.Explain(
      difference.program, checker_.device(), pipeline, difference.verdict,
      [&](const Program& program, const Evaluation&) {
        return checker_
            .CheckOne(program, pipeline,
                      EffortFor(difference.verdict.kind, Effort::kScreen))
            .verdict;
      },
      locate);
}

bool Triager::FailsTooOften(const Fault& known, const Difference& difference) {
  // What earlier runs left has no rate to be held against.
  const auto sent =
      static_cast<double>(programs_[difference.pipeline->name].sent);
  if (!known.known || IsOld(difference.against) || sent == 0) return false;
  const Program& program = difference.program;
  const auto obstacles = store_.listed().Obstacles(
      Describe(program, Evaluate(program, checker_.device())),
      *difference.pipeline);
  if (std::ranges::any_of(obstacles, [&](const KnownFaults::Obstacle& each) {
        return each.fault->cause == known.cause;
      }))
    return false;
  const auto hits = static_cast<double>(++unforeseen_[known.cause]);
  return hits > tuning::kUnforeseenHits &&
         hits > tuning::kUnforeseenShare * sent;
}

// A finding that nobody has accepted fails the run already, so it may take in
// what only looks like it, if there is no time to find out.
bool Triager::JoinsOpenFinding(const Difference& difference,
                               const KnownFaults& faults) {
  const Verdict& verdict = difference.verdict;
  const bool late = Now() > DeadlineFor(verdict.kind);
  if (!late && !IsSpent(duplicates_)) return false;
  const auto is_like = [&](const Fault& fault) {
    return !fault.known && Inherits(*difference.pipeline, *fault.pipeline) &&
           HasShown(fault, verdict) &&
           MayTakeIn(fault, IsRegression(difference.against)) &&
           (late || fault.flaky || !verdict.signature.empty());
  };
  for (const auto& [id, fault] : faults.faults()) {
    if (!fault.IsUnreduced() && is_like(fault) &&
        AddHit(id, difference.against) != nullptr)
      return true;
  }
  const auto unreduced = std::ranges::find_if(unreduced_, is_like);
  if (unreduced == unreduced_.end()) return false;
  ++hits_[unreduced->id];
  return true;
}

Triager::Handled Triager::Examine(Difference difference, Case& each) {
  const auto& [program, pipeline, verdict, against] = difference;
  Baseline& baseline = builds_.baseline;
  if (against.change == Change::kUnknown)
    difference.against =
        baseline.Compare(program, *pipeline, verdict, Effort::kScreen);
  if (verdict.skipped()) return ExamineSkipped(difference, each);
  if (against.unjudged() && !std::exchange(each.is_unjudged, true))
    ++record_.unjudged[against.WhyUnjudged(*pipeline, verdict)];
  // A baseline that has begun to fail everything would excuse any error.
  if (against.change == Change::kOther)
    baseline.checker().RequireHealthy(*pipeline);
  const bool is_old = IsOld(against);
  if (verdict.refuses() && against.known() && !against.regression())
    return {.ending = is_old ? Ending::kOld : Ending::kGone};
  const bool late = Now() > DeadlineFor(verdict.kind);
  if (IsLeftAlone(against) || (is_old && late)) return {.ending = Ending::kOld};

  store_.Refresh();
  const KnownFaults faults = store_.faults().For(IsRegression(against));
  KnownFaults::Explanation explanation =
      late && verdict.kind == Kind::kHang
          ? KnownFaults::Explanation{.program = program}
          : Explain(difference, faults);
  if (const Fault* fault = explanation.fault) {
    if (!IsOutOfReach(*fault) && !FailsTooOften(*fault, difference)) {
      const Fault* finding = AddHit(fault->id, against);
      // A fault that turns out to be gone has left the list, and one that is no
      // regression any more has left `faults`, so this ends.
      if (finding == nullptr) return Examine(std::move(difference), each);
      return {.ending = is_old ? Ending::kOld : EndingIn(*finding)};
    }
  } else if (explanation.program.statements.size() !=
             program.statements.size()) {
    // What is left without the reported faults is a difference of its own.
    return Examine({std::move(explanation.program), pipeline,
                    std::move(explanation.verdict)},
                   each);
  }

  if (is_old && IsSpent(old_faults_)) return {.ending = Ending::kOld};
  if (!is_old && JoinsOpenFinding(difference, faults)) return {};
  // With its trigger, a finding that is like it may well explain it.
  const auto like = std::ranges::find_if(unfinished_, [&](const Unfinished& u) {
    return MayTakeIn(u.first.fault, IsRegression(against)) &&
           LooksLike(u.first.fault, program, *pipeline, verdict);
  });
  if (like != unfinished_.end() && !late) {
    Finish(like);
    return Examine(std::move(difference), each);
  }
  const Seconds begun = Now();
  Handled handled = LookInto(std::move(difference), faults, each);
  if (is_old) {
    old_faults_.spent += Now() - begun;
  } else if (!handled.is_new && handled.ending != Ending::kKnown) {
    duplicates_.spent += Now() - begun;
  }
  return handled;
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

void Triager::Publish(const Difference& difference, Case& each) {
  if (each.ending || IsOld(difference.against)) return;
  const std::string earlier = std::exchange(
      each.published,
      store_.FileUnreduced(Unreduced(builds_, difference), builds_));
  if (!earlier.empty() && earlier != each.published) store_.Withdraw(earlier);
  End(each, Ending::kFinding);
  options_.announce(fmt::format(
      "confirmed, and now to be reduced: {}{}: {}",
      difference.against.regression() ? "a regression on " : "",
      difference.pipeline->name, OneLine(difference.verdict.detail, 160)));
}

Triager::Handled Triager::LookInto(Difference difference,
                                   const KnownFaults& faults, Case& each) {
  auto& [program, pipeline, verdict, against] = difference;
  const Seconds deadline = DeadlineFor(verdict.kind);
  if (verdict.kind != Kind::kHang) checker_.RequireHealthy(*pipeline);
  if (against.regression()) {
    against = builds_.baseline.Confirm(checker_, verdict, against, program,
                                       *pipeline);
    if (IsLeftAlone(against)) return {.ending = Ending::kOld};
    if (!against.confirmed) against.change = Change::kNone;
  }
  if (against.confirmed || verdict.kind == Kind::kHang)
    Publish(difference, each);
  Investigation investigation{.cut_short = true};
  if (each.published.empty() || (Now() < deadline && !against.flaky)) {
    investigation = Investigate(builds_, faults, difference,
                                IsOld(against) ? Depth::kBrief : Depth::kFirst,
                                deadline, [&] { Publish(difference, each); });
  }
  if (!options_.learns && investigation.fault.minimal)
    investigation.finish = {};
  if (investigation.fault.flaky && !each.ending &&
      OnlyScreeningShows(difference))
    return {.ending = Ending::kGone};
  if (investigation.finish &&
      (!options_.budgeted || FinishRelatives(investigation.fault)))
    investigation = investigation.finish();
  // Nothing that a reduction does can take a confirmed regression back.
  if (against.confirmed &&
      (against.flaky ||
       (!investigation.cut_short &&
        (investigation.fault.flaky || !investigation.fault.IsRegression())))) {
    investigation = {.fault = Unreduced(builds_, difference)};
    investigation.fault.flaky = true;
  }
  if (investigation.cut_short) {
    if (each.published.empty()) return {.ending = Ending::kOld};
    each.stays_unreduced = true;
    unreduced_.push_back(Unreduced(builds_, difference));
    unreduced_.back().id = each.published;
    news_.push_back(unreduced_.back().title);
    return {.is_new = true};
  }
  if (const Fault* twin = store_.TwinOf(investigation.fault);
      twin != nullptr && FailsTooOften(*twin, difference))
    investigation.fault.changed_from = twin->id;
  const Store::Filed filed = File(investigation, against.confirmed);
  if (investigation.finish)
    unfinished_.push_back({.filed = filed, .first = std::move(investigation)});
  const Fault& finding = *store_.Find(filed.id);
  return {.ending = IsOld(against) && !finding.IsRegression()
                        ? Ending::kOld
                        : EndingIn(finding),
          .is_new = filed.is_new,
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
  Investigation finished = which->first.finish();
  finished.fault.changed_from = which->first.fault.changed_from;
  if (!finished.cut_short) store_.Amend(which->filed, finished, builds_);
  unfinished_.erase(which);
  finishing_.spent += Now() - begun;
}

bool Triager::FinishOne(bool forced) {
  const auto first =
      std::ranges::max_element(unfinished_, {}, [](const Unfinished& each) {
        return std::tuple(each.first.fault.IsRegression(), each.filed.is_new);
      });
  if (first == unfinished_.end() || (!forced && IsSpent(finishing_)) ||
      Now() > DeadlineFor(first->first.fault.kind))
    return false;
  Finish(first);
  return true;
}

void Triager::SaveHits() { store_.AddHits(std::exchange(hits_, {})); }

}  // namespace xf
