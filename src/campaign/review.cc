#include "src/campaign/review.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/model/expectations.h"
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
  if (!baseline.Runs(*fault.pipeline) ||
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
       checker.Check(program, evaluation, pipelines).results) {
    const Verdict& verdict = result.verdict;
    const BaselineResult against =
        builds_.baseline.Compare(program, *result.pipeline, verdict);
    if (IsFault(verdict, against) ||
        (passed && verdict.refuses() && !against.known()))
      return Difference{program, result.pipeline, verdict, against};
  }
  return std::nullopt;
}

void Review::TakeUp(const std::vector<Path>& backlog, Seconds until) {
  for (const Path& file : backlog) {
    if (Now() > until) return;
    if (!IsOwn(file.filename()) || !std::filesystem::exists(file)) continue;
    const std::string text = ReadFile(file);
    const Expectations seen =
        ReadExpectations(text, file.string(), StoredPipeline);
    const Pipelines wanted =
        seen.verdicts.empty() ? pipelines_ : seen.pipelines();
    if (seen.device.value_or(builds_.target.device()) !=
            builds_.target.device() ||
        !std::ranges::includes(pipelines_, wanted))
      continue;
    const Program program = ParseProgram(text, file.string()).program;
    const bool was_refused =
        !seen.verdicts.empty() &&
        seen.verdicts.begin()->second == kOutcomeName(Outcome::kUnsupported);
    const std::optional<Difference> difference =
        FirstFault(program, wanted, was_refused);
    // The triager keeps it under a name of its own from here on.
    if (difference) triager_.Save(*difference);
    if (!difference || Backlog(store_.folder()).FileOf(*difference) != file)
      std::filesystem::remove(file);
    if (difference) {
      triager_.Handle(*difference);
    } else {
      triager_.CountUnexamined(
          "differences of earlier runs that did not come back", 1);
    }
  }
}

void Review::Step() {
  if (!variants_.empty()) {
    const auto [program, pipeline] = std::move(variants_.front());
    variants_.pop_front();
    const auto difference = FirstFault(program, {pipeline}, /*passed=*/false);
    if (difference && difference->against.change > Change::kNone)
      triager_.Handle(*difference);
  } else if (!precedents_.empty() &&
             (faults_.empty() || steps_++ % kStepsForAPrecedent == 0)) {
    const Corpus::Entry entry = std::move(precedents_.front());
    precedents_.pop_front();
    if (const auto difference =
            FirstFault(entry.program, entry.passed, /*passed=*/true))
      triager_.Handle(*difference);
  } else {
    Recheck(faults_.front());
    faults_.pop_front();
  }
}

void Review::End() {
  triager_.CountUnexamined(
      "known faults and findings that there was no time to run again",
      std::ranges::count_if(faults_, [&](const std::string& id) {
        return !store_.statuses().contains(id);
      }));
}

}  // namespace xf
