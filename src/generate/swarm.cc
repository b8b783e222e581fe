#include "src/generate/swarm.h"

#include <algorithm>

namespace xf {

void Swarm::AddFamily(Family family, const std::vector<double>& op_weights) {
  double total = 0;
  for (const Op& op : AllOps())
    total += op.family == family ? op_weights[op.index] : 0;
  for (const Op& op : AllOps()) {
    if (op.family != family || op_weights[op.index] == 0) continue;
    ops_.push_back(&op);
    cumulative_.push_back((cumulative_.empty() ? 0 : cumulative_.back()) +
                          (weights::kFamily[static_cast<size_t>(family)] *
                           op_weights[op.index] / total));
  }
}

Swarm Swarm::Draw(Random& random, const OpBias& bias) {
  Swarm swarm;
  for (size_t i = 0; i < swarm.features_.size(); ++i) {
    swarm.features_[i] = random.Chance(weights::kFeatureOn[i]);
  }
  for (size_t i = 0; i < kDTypeName.size(); ++i) {
    if (random.Chance(weights::kDTypeOn[i]))
      swarm.dtypes_.push_back(static_cast<DType>(i));
  }
  if (swarm.dtypes_.empty()) swarm.dtypes_ = {DType::kFloat32};

  std::vector<double> op_weights(AllOps().size());
  std::array<double, kFamilyName.size()> shares{};
  std::array<int, kFamilyName.size()> positions{};
  for (double& share : shares) share = random.Pick(weights::kShareOfOps);
  for (const Op& op : AllOps()) {
    const auto family = static_cast<size_t>(op.family);
    const double weight =
        1 + (weights::kCommonOpBonus / (1 + (positions[family]++ / 2.0)));
    if (random.Chance(shares[family] * weight)) {
      op_weights[op.index] = weight * (bias ? bias(op) : 1);
    }
  }
  for (size_t i = 0; i < kFamilyName.size(); ++i) {
    const auto family = static_cast<Family>(i);
    const bool on = family == Family::kSubclass
                        ? swarm.Has(Feature::kSubclass)
                        : random.Chance(weights::kFamilyOn[i]);
    if (on) swarm.AddFamily(family, op_weights);
  }
  const bool writes = std::ranges::any_of(swarm.ops_, &Op::Writes);
  if (!writes || swarm.ops_.front()->Writes()) {
    // Nothing to look for without both; a pipeline may refuse every write.
    std::ranges::fill(op_weights, 0);
    for (const char* name : {"add.Scalar", "copy_"})
      op_weights[OpNamed(name).index] = 1;
    swarm.AddFamily(writes ? Family::kCompute : Family::kCopy, op_weights);
  }
  return swarm;
}

Swarm Swarm::Everything() {
  Swarm swarm;
  swarm.features_.set();
  swarm.Set(Feature::kSubclass, false);
  swarm.Set(Feature::kDynamic, false);
  for (size_t i = 0; i < kDTypeName.size(); ++i) {
    swarm.dtypes_.push_back(static_cast<DType>(i));
  }
  const std::vector<double> even(AllOps().size(), 1);
  for (size_t i = 0; i < kFamilyName.size(); ++i) {
    const auto family = static_cast<Family>(i);
    if (family != Family::kSubclass) swarm.AddFamily(family, even);
  }
  return swarm;
}

const Op& Swarm::PickOp(Random& random) const {
  const auto found =
      std::ranges::lower_bound(cumulative_, random.Unit() * cumulative_.back());
  return *ops_[found - cumulative_.begin()];
}

}  // namespace xf
