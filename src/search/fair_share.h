// Shares time among accounts, in proportion to their weights.

#ifndef EXPORTFUZZ_SRC_SEARCH_FAIR_SHARE_H_
#define EXPORTFUZZ_SRC_SEARCH_FAIR_SHARE_H_

#include <algorithm>
#include <map>
#include <vector>

#include "src/base/process.h"

namespace xf {

template <typename Account>
class FairShare {
 public:
  // Returns the first of those that are furthest behind their share. One that
  // has been idle gets no credit for that.
  Account Next(const std::vector<Account>& busy) {
    for (const Account& each : busy)
      used_[each] = std::max(used_[each], level_);
    const Account next = std::ranges::min(
        busy, {}, [&](const Account& each) { return used_[each]; });
    level_ = used_[next];
    return next;
  }

  // Returns how far it is ahead of the one whose turn it is.
  Seconds LeadOf(const Account& account) { return used_[account] - level_; }

  // Even work that takes no time on the clock has to end a turn.
  void Charge(const Account& account, Seconds cost, double weight) {
    used_[account] = std::max(used_[account], level_) +
                     (std::max(cost, Seconds(1e-3)) / weight);
  }

 private:
  std::map<Account, Seconds> used_;  // Each cost is divided by its weight.
  Seconds level_{0};
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_FAIR_SHARE_H_
