#include "src/campaign/triager.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "src/base/text.h"
#include "src/search/tuning.h"
#include "src/triage/cause.h"

namespace xf {
namespace {

Ending EndingIn(const Fault& finding) {
  return finding.known ? Ending::kKnown : Ending::kFinding;
}

}  // namespace

Triager::Triager(Findings& findings, TriageOptions options)
    : findings_(findings),
      store_(findings.store()),
      builds_(findings.builds()),
      backlog_(store_.folder()),
      options_(std::move(options)) {}

bool Triager::IsOld(const BaselineResult& against) const {
  return options_.question == Question::kRegression && against.known() &&
         !against.regression();
}

// Every run of a hang costs a whole timeout.
bool Triager::IsLate(const Case& each) const {
  return Now() > builds_.target.options().deadline +
                     (each.left.verdict.kind == Kind::kHang ? -tuning::kGrace
                                                            : tuning::kGrace);
}

// A published finding with the same evidence fails the run already, and once it
// is reduced it may well explain this one.
bool Triager::Waits(const Case& each) const {
  if (!each.investigation || !each.published.empty()) return false;
  const Fault& own = each.investigation->fault();
  return std::ranges::any_of(open_, [&](const Case& other) {
    return other.is_examined &&
           other.investigation->fault().change() == own.change() &&
           EvidenceOf(other.investigation->fault()) == EvidenceOf(own);
  });
}

bool Triager::IsReady(const Case& each) const {
  return !IsLate(each) && !Waits(each);
}

size_t Triager::CountReductions() const {
  return std::ranges::count_if(open_,
                               [&](const Case& each) { return IsReady(each); });
}

double Triager::Urgency() const {
  double urgency = 0;
  for (const Case& each : open_)
    urgency += IsReady(each) ? 1 / std::pow(1 + each.slices, 2) : 0;
  return urgency;
}

void Triager::Take(const std::vector<Difference>& differences,
                   const std::string& published) {
  for (const Difference& difference : differences) {
    ++findings_.record.differences.seen;
    if (!IsOld(difference.against))
      backlog_.Save(difference, builds_.target.device());
  }
  for (const Difference& difference : differences) {
    Advance(
        open_,
        open_.insert(open_.end(), {.seen = difference, .published = published}),
        /*reduces=*/false);
  }
}

void Triager::Reduce() {
  const auto next = std::ranges::find_if(
      open_, [&](const Case& each) { return IsReady(each); });
  if (next != open_.end()) Advance(open_, next, /*reduces=*/true);
}

void Triager::Learn() { Advance(lessons_, lessons_.begin(), /*reduces=*/true); }

void Triager::Close() {
  for (auto next = open_.begin(); next != open_.end();) {
    if (const auto each = next++; !each->is_examined && !Waits(*each))
      Advance(open_, each, /*reduces=*/false);
  }
  for (Case& each : open_) {
    if (!each.is_examined)
      End(each, Ending::kPending, "there was no time to reduce it");
  }
  open_.clear();
}

void Triager::Advance(std::list<Case>& queue, std::list<Case>::iterator each,
                      bool reduces) {
  std::optional<Ending> ending =
      each->is_examined ? std::nullopt : Examine(*each);
  if (!ending && each->is_examined && reduces) {
    const Seconds until = options_.clock() + tuning::kSlice;
    const auto is_over = [&] {
      return options_.clock() > until || IsLate(*each);
    };
    if (each->investigation->Reduce(store_.faults(), is_over)) {
      ending = EndingIn(File(*each));
    } else {
      ++each->slices;
      queue.splice(queue.end(), queue, each);
    }
  }
  if (ending) {
    if (!each->published.empty()) store_.Withdraw(each->published);
    if (!each->is_lesson && each->ending != Ending::kPending)
      End(*each, *ending);
    queue.erase(each);
  }
  options_.report("");
}

// A published difference is a finding, until its reduction shows what it is.
void Triager::End(Case& each, Ending ending, const std::string& why_pending) {
  std::map<Ending, int64_t>& endings = findings_.record.differences.endings;
  if (each.ending) --endings[*each.ending];
  ++endings[*(each.ending = ending)];
  if (ending == Ending::kPending) {
    backlog_.Save(each.seen, builds_.target.device(), why_pending);
  } else {
    backlog_.Remove(each.seen);
  }
}

void Triager::Postpone(const Case& each) {
  // A common fault would fill the queue faster than its share empties it.
  constexpr size_t kMostLessons = 32;
  if (lessons_.size() == kMostLessons) return;
  lessons_.push_back({.seen = each.left,
                      .investigation = each.investigation,
                      .is_lesson = true});
}

std::optional<Ending> Triager::Examine(Case& each) {
  auto& [checker, baseline] = builds_;
  auto& [program, pipeline, verdict, against] = each.left;
  if (against.change == Change::kUnknown)
    against = baseline.Compare(program, *pipeline, verdict, Effort::kScreen);
  if (verdict.skipped() &&
      !baseline.Confirm(checker, verdict, against, program, *pipeline)
           .confirmed)
    return Ending::kGone;
  if (against.unjudged() && !each.investigation)
    ++findings_.record.unjudged[against.WhyUnjudged(*pipeline, verdict)];
  // It cannot run here and can on the baseline, so there is nothing to reduce.
  if (verdict.skipped()) {
    End(each, Ending::kPending, against.WhyUnjudged(*pipeline, verdict));
    return Ending::kPending;
  }
  // A baseline that has begun to fail everything would excuse any error.
  if (against.change == Change::kOther)
    baseline.checker().RequireHealthy(*pipeline);
  if (verdict.refuses() && against.known() && !against.regression())
    return IsOld(against) ? Ending::kOld : Ending::kGone;
  if (IsOld(against) && !each.is_lesson) {
    // Builds that fail in different ways may have a regression beside an old
    // fault, which a reduction would set free.
    if (options_.investigates_old || against.change == Change::kOther)
      Postpone(each);
    return Ending::kOld;
  }
  if (verdict.kind == Kind::kHang && IsLate(each)) return Confirm(each);

  store_.Refresh();
  const size_t length = program.statements.size();
  const Fault* fault = store_.faults().Explain(each.left, checker);
  if (program.statements.size() < length) {
    each.investigation.reset();
    return Examine(each);
  }
  // A repeated hit has been counted, and now its trigger is known too.
  if (fault != nullptr && each.is_lesson && each.investigation)
    return Ending::kFinding;
  if (fault != nullptr && !FailsTooOften(*fault, each.left)) {
    if (const Fault* finding =
            findings_.CountHit(std::string(fault->id), against.change))
      return EndingIn(*finding);
  }
  return Confirm(each);
}

std::optional<Ending> Triager::Confirm(Case& each) {
  const bool hangs = each.left.verdict.kind == Kind::kHang;
  if (!each.investigation) {
    each.investigation.emplace(builds_, each.left);
    if (!hangs) each.investigation->Confirm();
  }
  const Fault& fault = each.investigation->fault();
  const auto& [program, pipeline, verdict, against] =
      each.investigation->difference();
  if (!each.is_lesson) {
    // Its evidence may make it a hit, from outside the triggers known so far.
    const std::string evidence =
        TellsCause(fault) && !fault.flaky ? EvidenceOf(fault) : "";
    const auto& faults = store_.faults().faults();
    const auto open = std::ranges::find_if(faults, [&](const auto& entry) {
      const Fault& other = entry.second;
      return !other.known && !other.triggers.empty() &&
             CanMerge(other, against.change) && EvidenceOf(other) == evidence;
    });
    if (open != faults.end() && findings_.CountHit(std::string(open->first),
                                                   against.change) != nullptr) {
      if (options_.learns) Postpone(each);
      return Ending::kFinding;
    }
    if (Waits(each)) return std::nullopt;
    if (!hangs) builds_.target.RequireHealthy(*pipeline);
    if (against.regression()) each.investigation->ConfirmRegression();
    each.is_confirmed = against.confirmed;
    if (IsOld(against) && IsAlike(against.before, verdict)) return Ending::kOld;
  }
  if (fault.flaky) {
    if (!each.is_confirmed && OnlyScreeningShows(each.left))
      return Ending::kGone;
    const Fault& finding = File(each);
    return IsOld(against) ? Ending::kOld : EndingIn(finding);
  }
  each.is_examined = true;
  if (each.is_lesson) return std::nullopt;
  const std::string earlier =
      std::exchange(each.published, findings_.FileUnreduced(fault));
  if (!earlier.empty() && earlier != each.published) store_.Withdraw(earlier);
  End(each, Ending::kFinding);
  options_.report(fmt::format("confirmed, and now to be reduced: {}{}: {}",
                              against.regression() ? "a regression on " : "",
                              pipeline->name, OneLine(verdict.detail, 160)));
  return std::nullopt;
}

const Fault& Triager::File(Case& each) {
  Investigation& investigation = *each.investigation;
  const Fault* twin = store_.TwinOf(investigation.fault());
  if (twin == nullptr && !each.is_confirmed &&
      investigation.fault().IsRegression())
    investigation.ConfirmRegression();
  Fault fault = investigation.fault();
  if (twin != nullptr && FailsTooOften(*twin, each.left))
    fault.changed_from = twin->id;
  // A repeated hit has been counted already.
  if (each.is_lesson && twin != nullptr && !IsOld(each.left.against))
    fault.hits = 0;
  return findings_.File(fault, investigation.graph());
}

const Fault& Triager::Investigate(const Difference& difference) {
  Case each{.seen = difference,
            .investigation = Investigation(builds_, difference)};
  if (each.investigation->Confirm())
    each.investigation->Reduce({}, [] { return false; });
  return File(each);
}

// The search keeps clear of a known fault's triggers. So what comes down to it
// from outside them, again and again, is not that fault.
bool Triager::FailsTooOften(const Fault& known, const Difference& difference) {
  // What earlier runs left has no rate to be held against.
  const int64_t sent = programs_[difference.pipeline->name].sent;
  if (!known.known || IsOld(difference.against) || sent == 0) return false;
  const Program& program = difference.program;
  for (const auto& [fault, statements] : store_.listed().SetOffBy(
           Describe(program, Evaluate(program, builds_.target.device())),
           *difference.pipeline)) {
    if (fault->cause == known.cause) return false;
  }
  const int64_t hits = ++unforeseen_[known.cause];
  return hits > tuning::kPatience &&
         static_cast<double>(hits) >
             tuning::kExceptions * static_cast<double>(sent);
}

// What comes and goes stays away under screening too, most of the time.
bool Triager::OnlyScreeningShows(const Difference& difference) {
  builds_.target.Refresh();
  const auto shows = [&](Effort effort) {
    return builds_.target
               .CheckOne(difference.program, *difference.pipeline, effort)
               .verdict.symptom() == difference.verdict.symptom();
  };
  return shows(Effort::kScreen) && !shows(Effort::kNormal);
}

}  // namespace xf
