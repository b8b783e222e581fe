// Shares a job's time among its pipelines, and starves none.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_SCHEDULER_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_SCHEDULER_H_

#include <algorithm>
#include <cmath>
#include <map>

#include "src/campaign/tuning.h"
#include "src/oracle/pipeline.h"

namespace xf {

class Scheduler {
 public:
  explicit Scheduler(const Pipelines& pipelines) {
    for (const Pipeline* pipeline : pipelines) used_[pipeline] = Seconds(0);
  }

  // The pipeline that is furthest behind its share.
  const Pipeline& Neediest() const { return *Least()->first; }

  // Whether it may take a program that was made for another.
  bool HasRoom(const Pipeline& pipeline) const {
    return used_.at(&pipeline) <= Least()->second + tuning::kJoinSlack;
  }

  bool EachHasRun() const { return Least()->second > Seconds(0); }

  // A slow pipeline gets more time than a fast one, and still fewer programs.
  void Charge(const Pipeline& pipeline, Seconds cost) {
    const double share = std::clamp(std::sqrt(pipeline.seconds * 10), 0.4, 2.0);
    used_.at(&pipeline) += std::max(cost, Seconds(1e-3)) / share;
  }

 private:
  using Accounts = std::map<const Pipeline*, Seconds>;

  Accounts::const_iterator Least() const {
    return std::ranges::min_element(used_, {}, &Accounts::value_type::second);
  }

  Accounts used_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_SCHEDULER_H_
