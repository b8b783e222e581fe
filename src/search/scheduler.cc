#include "src/search/scheduler.h"

#include <algorithm>
#include <cmath>

#include "src/search/tuning.h"

namespace xf {

Scheduler::Scheduler(const Pipelines& pipelines, bool shared_stages) {
  for (const Pipeline* pipeline : pipelines) {
    const bool inherits =
        std::ranges::any_of(pipelines, [&](const Pipeline* other) {
          return other != pipeline && Inherits(*other, *pipeline);
        });
    // A slow pipeline gets more time than a fast one, and still fewer programs.
    accounts_[pipeline].share =
        std::clamp(std::pow(pipeline->seconds * 10, tuning::kShareOfCost),
                   tuning::kLeastShare, tuning::kMostShare) *
        (inherits && shared_stages ? tuning::kAncestorShare : 1);
  }
}

double Scheduler::Account::Rate() const {
  return (recent_yield + 1) / (recent_time + tuning::kYieldMemory / 4).count();
}

Scheduler::Accounts::const_iterator Scheduler::Least() const {
  return std::ranges::min_element(
      accounts_, {}, [](const auto& entry) { return entry.second.used; });
}

bool Scheduler::HasRoom(const Pipeline& pipeline) const {
  return accounts_.at(&pipeline).used <=
         Least()->second.used + tuning::kJoinSlack;
}

void Scheduler::Charge(const Pipeline& pipeline, Seconds cost) {
  cost = std::max(cost, Seconds(1e-3));
  double mean = 0;
  for (const auto& [other, account] : accounts_)
    mean += account.Rate() / static_cast<double>(accounts_.size());
  Account& account = accounts_.at(&pipeline);
  const double favour =
      std::clamp(std::sqrt(account.Rate() / mean), 1 / tuning::kMostFavour,
                 tuning::kMostFavour);
  account.used += cost / (account.share * favour);
  const double kept = std::exp(-cost / tuning::kYieldMemory);
  account.recent_time = (account.recent_time + cost) * kept;
  account.recent_yield *= kept;
}

void Scheduler::ChargeTriage(const Pipeline& pipeline, Seconds cost,
                             int alike) {
  const double relief = std::min(
      1.0, accounts_.at(&pipeline).share / tuning::kLeastShareInTriage);
  Charge(pipeline,
         cost * std::min(1.0, tuning::kTriageCharged * relief * (1 + alike)));
}

void Scheduler::Reward(const Pipeline& pipeline, size_t new_lines,
                       int new_causes) {
  accounts_.at(&pipeline).recent_yield +=
      new_causes + (tuning::kWorthOfLines * std::log1p(new_lines));
}

}  // namespace xf
