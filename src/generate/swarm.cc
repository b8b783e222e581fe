#include "src/generate/swarm.h"

#include <algorithm>
#include <numeric>

#include "src/generate/parts.h"

namespace xf {

void Swarm::AddOp(const Op& op, double weight) {
  if (weight == 0) return;
  ops_.push_back(&op);
  cumulative_.push_back((cumulative_.empty() ? 0 : cumulative_.back()) +
                        weight);
}

void Swarm::AddFamily(Family family, const std::vector<double>& op_weights) {
  const auto weight_of = [&](const Op& op) {
    return op.family == family && !op.NeedsItsPart() ? op_weights[op.index] : 0;
  };
  double total = 0;
  for (const Op& op : AllOps()) total += weight_of(op);
  if (total == 0) return;
  for (const Op& op : AllOps())
    AddOp(op, weights::kFamily[static_cast<size_t>(family)] * weight_of(op) /
                  total);
}

void Swarm::Add(const Part& part, Random& random, const OpBias& bias) {
  Set(part.feature, true);
  length_ = std::min(length_, part.length);
  for (const Feature companion : part.companions) {
    if (random.Chance(weights::kCompanion)) Set(companion, true);
  }
  dtypes_.insert(dtypes_.end(), part.dtypes.begin(), part.dtypes.end());
  std::vector<double> odds;
  odds.reserve(part.ops.size());
  for (const Op* op : part.ops) odds.push_back(bias ? bias(*op) : 1);
  const double each = part.share_of_ops * cumulative_.back() /
                      std::reduce(odds.begin(), odds.end(), 1e-9);
  for (size_t i = 0; i < odds.size(); ++i) AddOp(*part.ops[i], each * odds[i]);
}

void Swarm::DrawParts(Random& random, const OpBias& bias, bool native) {
  if (!random.Chance(weights::kWithPart)) return;
  std::vector<double> odds;
  for (const Part& part : AllParts()) {
    // A part is avoided as far as even its likeliest op is.
    double likeliest = part.ops.empty() || !bias ? 1 : 0;
    for (const Op* op : part.ops)
      likeliest = std::max(likeliest, bias ? bias(*op) : 1);
    odds.push_back(
        native && !part.native ? 0 : part.weight * std::min(likeliest, 1.0));
  }
  Add(AllParts()[random.Weighted(odds)], random, bias);
  if (random.Chance(weights::kSecondPart))
    Add(AllParts()[random.Weighted(odds)], random, bias);
}

Swarm Swarm::Draw(Random& random, const OpBias& bias) {
  Swarm swarm = DrawPlain(random, bias);
  swarm.DrawParts(random, bias, /*native=*/false);
  return swarm;
}

Swarm Swarm::DrawNative(Random& random) {
  Swarm swarm = DrawPlain(random, {});
  swarm.DrawParts(random, {}, /*native=*/true);
  swarm.Set(Feature::kSubclass, false);
  swarm.Set(Feature::kSharedSources, false);
  return swarm;
}

Swarm Swarm::DrawPlain(Random& random, const OpBias& bias) {
  Swarm swarm;
  for (size_t i = 0; i < weights::kFeatureOn.size(); ++i) {
    swarm.features_[i] = random.Chance(weights::kFeatureOn[i]);
  }
  for (size_t i = 0; i < kCommonDTypes; ++i) {
    if (random.Chance(weights::kDTypeOn[i]))
      swarm.dtypes_.push_back(static_cast<DType>(i));
  }
  if (swarm.dtypes_.empty()) swarm.dtypes_ = {DType::kFloat32};

  std::vector<double> op_weights(AllOps().size());
  std::array<double, weights::kPlainFamilies> shares{};
  std::array<int, weights::kPlainFamilies> positions{};
  for (double& share : shares) share = random.Pick(weights::kShareOfOps);
  for (const Op& op : AllOps()) {
    const auto family = static_cast<size_t>(op.family);
    if (family >= weights::kPlainFamilies) continue;
    const double weight =
        1 + (weights::kCommonOpBonus / (1 + (positions[family]++ / 2.0)));
    if (random.Chance(shares[family] * weight)) {
      op_weights[op.index] = weight * (bias ? bias(op) : 1);
    }
  }
  for (size_t i = 0; i < weights::kPlainFamilies; ++i) {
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
  for (size_t i = 0; i < weights::kFeatureOn.size(); ++i)
    swarm.features_[i] = true;
  swarm.Set(Feature::kSubclass, false);
  swarm.Set(Feature::kDynamic, false);
  for (size_t i = 0; i < kCommonDTypes; ++i) {
    swarm.dtypes_.push_back(static_cast<DType>(i));
  }
  const std::vector<double> even(AllOps().size(), 1);
  for (size_t i = 0; i < weights::kPlainFamilies; ++i) {
    const auto family = static_cast<Family>(i);
    if (family != Family::kSubclass) swarm.AddFamily(family, even);
  }
  return swarm;
}

Swarm Swarm::With(std::initializer_list<Feature> features) {
  Swarm swarm;
  for (const Feature feature : features) swarm.Set(feature, true);
  swarm.dtypes_ = {DType::kFloat32};
  for (const char* name : {"select.int", "to.dtype", "copy_", "add_.Scalar"})
    swarm.AddOp(OpNamed(name), 1);
  return swarm;
}

const Op& Swarm::PickOp(Random& random) const {
  const auto found =
      std::ranges::lower_bound(cumulative_, random.Unit() * cumulative_.back());
  return *ops_[found - cumulative_.begin()];
}

}  // namespace xf
