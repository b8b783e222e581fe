#include "src/search/case_queue.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/program/text.h"
#include "src/search/packer.h"
#include "src/search/tuning.h"

namespace xf {

bool CaseQueue::IsDue(size_t number) const {
  return !(number < done_.size() && done_[number]) &&
         !postponed_.contains(number) && shard_.Has(number) &&
         job_.Has(StableHash(suite_.cases()[number].row) >> 32);
}

void CaseQueue::MarkDone(size_t number) {
  done_.resize(std::max(done_.size(), number + 1));
  done_[number] = true;
}

void CaseQueue::Postpone(size_t number) {
  if (!catching_up_ && TierOf(number) == 1) postponed_.insert(number);
}

void CaseQueue::Record(size_t number, const Verdict& verdict) {
  MarkDone(number);
  const Case& each = suite_.cases()[number];
  Outcomes& row = rows_[each.row];
  ++(verdict.ok() ? row.passed : row.failed);
  // A refusal that points to its case is no reason to keep other rows apart.
  const bool points = verdict.refuses() && !verdict.outputs.empty();
  const double harm = verdict.ok() ? 0 : points ? tuning::kHarmOfRefusal : 1;
  for (Outcomes* outcomes : {&all_, &columns_[each.column]}) {
    outcomes->failed += harm;
    outcomes->passed += 1 - harm;
  }
}

// Its row and its column each scale the odds of all cases, as in naive Bayes.
double CaseQueue::Risk(const Case& each) const {
  const double usual =
      (all_.failed + 1) / (all_.failed + all_.passed + tuning::kCasesOfTrust);
  const double usual_odds = usual / (1 - usual);
  double odds = usual_odds;
  for (const auto& [table, key] :
       {std::pair{&rows_, each.row}, {&columns_, each.column}}) {
    const auto found = table->find(key);
    if (found == table->end()) continue;
    odds *= (found->second.failed + (2 * usual)) /
            (found->second.passed + (2 * (1 - usual))) / usual_odds;
  }
  return odds / (1 + odds);
}

bool CaseQueue::IsRisky(size_t number) const {
  return Risk(suite_.cases()[number]) > tuning::kRiskOfPack / 2;
}

bool CaseQueue::WouldPack(std::span<const size_t> numbers) const {
  double risk = 0;
  for (const size_t number : numbers) risk += Risk(suite_.cases()[number]);
  return numbers.size() == 1 || risk < 2 * tuning::kRiskOfPack;
}

void CaseQueue::SkipDone() {
  while (next_ < suite_.cases().size() && !IsDue(next_)) ++next_;
  if (postponed_.empty() || (in_first_tier() && !exhausted())) return;
  catching_up_ = true;
  next_ = *postponed_.begin();
  postponed_.clear();
  SkipDone();
}

std::vector<Candidate> CaseQueue::Draw(const Admit& admit) {
  SkipDone();
  if (next_ == suite_.cases().size()) suite_.Grow();
  std::vector<Candidate> pack;
  double risk = 0;
  size_t statements = 0;
  size_t passed_over = 0;
  for (size_t i = next_;
       i < suite_.cases().size() && risk < tuning::kRiskOfPack &&
       statements < tuning::kStatementsOfCases &&
       passed_over < tuning::kStatementsOfCases;
       ++i) {
    if (!IsDue(i)) continue;
    const Case& each = suite_.cases()[i];
    if (!pack.empty() && IsRisky(i)) {
      ++passed_over;
      continue;
    }
    std::optional<Candidate> candidate =
        MakeCandidate(ParseProgram(each.text, "a case of the sweep").program,
                      suite_.device());
    if (candidate) {
      candidate->constructed = true;
      candidate->number = i;
    }
    const Admission admission =
        candidate ? admit(*candidate) : Admission::kNever;
    const bool alone =
        admission == Admission::kAlone ||
        (admission == Admission::kPacked && !IsPackable(*candidate));
    if (alone && !pack.empty()) {
      ++passed_over;
      continue;
    }
    MarkDone(i);
    if (admission == Admission::kNever) continue;
    risk += alone ? 1 : Risk(each);
    statements += candidate->program.statements.size();
    pack.push_back(*std::move(candidate));
  }
  SkipDone();
  return pack;
}

}  // namespace xf
