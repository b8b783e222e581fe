// Hands out the cases of the sweep in order, in packs that are likely to pass.

#ifndef EXPORTFUZZ_SRC_SEARCH_CASE_QUEUE_H_
#define EXPORTFUZZ_SRC_SEARCH_CASE_QUEUE_H_

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "src/generate/suite.h"
#include "src/oracle/verdict.h"
#include "src/search/candidate.h"

namespace xf {

// One of several equal parts of some work.
struct Stripe {
  size_t number = 0;
  size_t count = 1;

  bool Has(uint64_t key) const { return key % count == number; }
};

class CaseQueue {
 public:
  // A shard has every so-manyth case. A job has whole rows of those, so that
  // what it learns of an op is of use to it.
  CaseQueue(Suite& suite, Stripe shard, Stripe job)
      : suite_(suite), shard_(shard), job_(job) {}

  enum class Admission : uint8_t { kNever, kAlone, kPacked };
  using Admit = std::function<Admission(const Candidate&)>;

  // Marks what it returns, and what is never admitted, as done. It constructs
  // at most one section of the suite, so it may return none before the end.
  std::vector<Candidate> Draw(const Admit& admit);
  bool exhausted() const {
    return suite_.complete() && next_ == suite_.cases().size();
  }
  // Whether some op has yet to have its first case.
  bool in_head() const { return next_ < suite_.head() || suite_.head() == 0; }
  // Whether the case is this job's, and neither done nor postponed.
  bool IsDue(size_t number) const;

  // Call with the outcome of each case, whoever drew it.
  void Record(size_t number, const Verdict& verdict);
  // Whether the case is so likely to fail that it would spoil a pack.
  bool IsRisky(size_t number) const;
  // Whether these cases are likely enough to pass together.
  bool WouldPack(std::span<const size_t> numbers) const;

  const std::vector<bool>& done() const { return done_; }
  void MarkDone(size_t number);
  // Moves a case of the first tier to the end of that tier.
  void Postpone(size_t number);

 private:
  struct Outcomes {
    double passed = 0;
    double failed = 0;
  };

  int TierOf(size_t number) const { return suite_.cases()[number].tier; }
  bool in_first_tier() const {
    return next_ == suite_.cases().size() ? next_ == 0 || TierOf(next_ - 1) == 1
                                          : TierOf(next_) == 1;
  }
  double Risk(const Case& each) const;
  void SkipDone();

  Suite& suite_;
  Stripe shard_;
  Stripe job_;
  size_t next_ = 0;  // No case before this is due.
  std::vector<bool> done_;
  std::set<size_t> postponed_;
  bool catching_up_ = false;
  Outcomes all_;
  std::map<std::string, Outcomes> rows_;
  std::map<std::string, Outcomes> columns_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_CASE_QUEUE_H_
