#include "src/campaign/review.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/program/text.h"
#include "src/triage/identity.h"
#include "src/triage/variants.h"

namespace xf {
namespace {

// The corpus is large, and lost support mostly shows in many of its programs.
constexpr int kStepsForAPrecedent = 4;
constexpr int kVariants = 40;  // Of each fault that has been mended.

}  // namespace

// Turns go by name, since the jobs read the folder at different moments, and so
// may have different lists.
bool Review::IsOwn(const std::string& name) const {
  return StableHash(name) % share_.jobs == static_cast<uint64_t>(share_.number);
}

std::deque<std::string> Review::OwnFaults(std::vector<std::string> ids) {
  std::erase_if(ids, [&](const std::string& id) {
    return !IsOwn(id) || triager_.PipelineFor(*store_.Find(id)) == nullptr;
  });
  return {ids.begin(), ids.end()};
}

void Review::Triage(const Difference& difference,
                    const std::string& published) {
  triager_.Note(difference);
  triager_.Handle(difference, published);
}

void Review::Recheck(const std::string& id) {
  store_.Refresh();
  if (store_.statuses().contains(id) || store_.Find(id) == nullptr) return;
  const Fault fault = *store_.Find(id);
  triager_.Recheck(id);
  const Rechecked status = store_.statuses().at(id);
  if (status == Rechecked::kFixed || status == Rechecked::kChanged)
    QueueVariantsIfMended(fault);
}

// Code that has just been mended is where a regression is likeliest, and the
// fault's trigger has kept the search away from there.
void Review::QueueVariantsIfMended(const Fault& fault) {
  Baseline& baseline = builds_.baseline;
  if (!share_.has_variants || !baseline.Runs(*fault.pipeline) ||
      !SameSymptom(
          fault,
          baseline.checker().CheckOne(fault.program, *fault.pipeline).verdict))
    return;
  int left = kVariants;
  for (Variant& variant :
       DrawVariants(fault.program, builds_.target.device())) {
    if (!variant.swapped && left-- > 0)
      variants_.push_back({std::move(variant.program), fault.pipeline});
  }
}

void Review::Begin(const Pipelines& pipelines, const Corpus& corpus,
                   Seconds deadline) {
  pipelines_ = pipelines;
  const Store::Due due = store_.DueForRecheck(builds_.target.versions(),
                                              builds_.baseline.versions());
  const std::deque<std::string> regressions = OwnFaults(due.regressions);
  faults_ = OwnFaults(due.at_once);
  const std::deque<std::string> later = OwnFaults(due.later);
  for (const std::string& id : regressions) Recheck(id);
  for (; !faults_.empty() && Now() < deadline; faults_.pop_front())
    Recheck(faults_.front());
  unjudged_.assign(faults_.begin(), faults_.end());
  faults_.insert(faults_.end(), later.begin(), later.end());

  for (auto [name, entry] : corpus.entries()) {
    std::erase_if(entry.passed, [&](const Pipeline* pipeline) {
      return std::ranges::count(pipelines, pipeline) == 0;
    });
    if (IsOwn(name) && !entry.passed.empty())
      precedents_.push_back(std::move(entry));
  }
}

std::optional<Difference> Review::FirstFault(const Program& program,
                                             const Pipelines& pipelines,
                                             bool passed) {
  Checker& checker = builds_.target;
  const Evaluation evaluation = Evaluate(program, checker.device());
  if (!evaluation.valid()) return std::nullopt;
  for (const Result& result :
       checker.Check(program, evaluation, pipelines).WithEager(pipelines)) {
    const Verdict& verdict = result.verdict;
    const BaselineResult against =
        builds_.baseline.Compare(program, *result.pipeline, verdict);
    if (IsFault(verdict, against) ||
        (passed && verdict.refuses() && !against.known()))
      return Difference{program, result.pipeline, verdict, against};
  }
  return std::nullopt;
}

void Review::TakeUp(const std::vector<Backlog::Entry>& backlog,
                    Seconds deadline) {
  for (const Backlog::Entry& entry : backlog) {
    if (Now() > deadline) return;
    const auto& [file, text, reason, seen] = entry;
    if (!std::filesystem::exists(file) ||
        !entry.Concerns(pipelines_, builds_.target.device()))
      continue;
    const bool was_refused =
        !seen.verdicts.empty() &&
        seen.verdicts.begin()->second == kOutcomeName(Outcome::kUnsupported);
    const std::optional<Difference> difference = FirstFault(
        ParseProgram(text, file.string()).program,
        seen.verdicts.empty() ? pipelines_ : seen.pipelines(), was_refused);
    // The triager keeps it under a name of its own from here on.
    if (difference) triager_.Note(*difference);
    if (!difference || Backlog(store_.folder()).FileOf(*difference) != file)
      std::filesystem::remove(file);
    if (difference) {
      triager_.Handle(*difference);
    } else {
      triager_.record().Count(Ending::kGone);
    }
  }
  std::vector<std::string> unreduced;
  for (const auto& [id, fault] : store_.faults().faults()) {
    // Without the baseline, a regression could be taken for a known fault.
    if (fault.IsUnreduced() && !fault.known &&
        (triager_.question() == Question::kRegression
             ? fault.IsRegression()
             : !fault.IsRegression() || builds_.baseline.given()))
      unreduced.push_back(id);
  }
  for (const std::string& id : OwnFaults(std::move(unreduced))) {
    if (Now() > deadline) return;
    const Fault fault = *store_.Find(id);
    if (const auto difference = FirstFault(fault.program, {fault.pipeline},
                                           fault.kind == Kind::kUnsupported)) {
      Triage(*difference, id);
    } else {
      Recheck(id);
    }
  }
}

void Review::Step() {
  if (!variants_.empty()) {
    const auto [program, pipeline] = std::move(variants_.front());
    variants_.pop_front();
    const auto difference = FirstFault(program, {pipeline}, /*passed=*/false);
    if (difference && difference->against.change > Change::kNone)
      Triage(*difference);
  } else if (!precedents_.empty() &&
             (faults_.empty() || steps_++ % kStepsForAPrecedent == 0)) {
    const Corpus::Entry entry = std::move(precedents_.front());
    precedents_.pop_front();
    if (const auto difference =
            FirstFault(entry.program, entry.passed, /*passed=*/true))
      Triage(*difference);
  } else {
    Recheck(faults_.front());
    faults_.pop_front();
  }
}

int64_t Review::End() {
  const auto is_waiting = [&](const std::string& id) {
    return !store_.statuses().contains(id) && store_.Find(id) != nullptr;
  };
  const auto unjudged =
      std::ranges::count_if(unjudged_, [&](const std::string& id) {
        return is_waiting(id) && !store_.Find(id)->known;
      });
  if (unjudged > 0 && triager_.question() == Question::kRegression) {
    triager_.record().interruptions.insert(
        "There was no time to hold all earlier findings against this baseline, "
        "so run again: the next run does that first.");
  }
  return std::ranges::count_if(faults_, is_waiting);
}

}  // namespace xf
