// Shares a job's time among its queues of work, a slice at a time.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_LOOP_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_LOOP_H_

#include <functional>
#include <utility>
#include <vector>

#include "src/search/fair_share.h"

namespace xf {

using Clock = std::function<Seconds()>;

struct Queue {
  std::function<double()> weight;  // It is 0 while there is nothing to do.
  std::function<void()> run_slice;
};

class Loop {
 public:
  // Of queues that are level, the earliest goes first.
  Loop(Clock clock, std::vector<Queue> queues)
      : clock_(std::move(clock)), queues_(std::move(queues)) {}

  // Runs a slice of the queue that is furthest behind its weight. Returns false
  // if none has anything to do.
  bool Step() {
    std::vector<double> weights;
    std::vector<size_t> busy;
    for (const Queue& queue : queues_) {
      if (weights.emplace_back(queue.weight()) > 0)
        busy.push_back(weights.size() - 1);
    }
    if (busy.empty()) return false;
    const size_t next = shares_.Next(busy);
    const Seconds begun = clock_();
    queues_[next].run_slice();
    shares_.Charge(next, clock_() - begun, weights[next]);
    return true;
  }

 private:
  Clock clock_;
  std::vector<Queue> queues_;
  FairShare<size_t> shares_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_LOOP_H_
