// The part of the language that one batch of programs uses. Leaving most of it
// out lets rare features meet, and keeps one common fault from masking others.

#ifndef EXPORTFUZZ_SRC_GENERATE_SWARM_H_
#define EXPORTFUZZ_SRC_GENERATE_SWARM_H_

#include <array>
#include <bitset>
#include <functional>
#include <vector>

#include "src/base/random.h"
#include "src/generate/weights.h"
#include "src/program/program.h"

namespace xf {

enum class Feature : uint8_t {
  kBuffers,
  kTransients,
  kParameters,
  kAttributes,
  kSubmodules,
  kNoGrad,
  kNesting,
  kDynamic,
  kSubclass,
  kStrides,
  kSharedSources,
  kEmpty,
  kHighRank,
  kEdgeValues,
  kProperties,
  kSpellings,
  kKeywords,
  kOptionalArguments,
  kChangingState,  // From here on, each is a part of models; see parts.h.
  kTwoNames,
  kArguments,
  kNewLayouts,
  kMoreCalls,
  kControlFlow,
  kSubmoduleCalls,
  kDataValues,
  kCustomOps,
  kRegions,
  kLayers,
  kComplex,
  kRareDTypes,
  kNamedDimensions,
  kGradients,
  kRandomNumbers,
  kRounding,
  kMemoryFormats,
  kLargeTensors,
  kCoreSubject,
  kDynamicSizes,
  kNearTwins,
};

struct Part;

class Swarm {
 public:
  // Scales an op's weight; 0 leaves it out.
  using OpBias = std::function<double(const Op&)>;

  static Swarm Draw(Random& random, const OpBias& bias = {});
  // It leaves out what only Python has, and sources that share a storage.
  static Swarm DrawNative(Random& random);
  // Has every op, dtype and feature, but for subclasses, dynamic shapes and
  // the parts of models.
  static Swarm Everything();
  // Has these features and float32. Its few ops are for the bodies of blocks.
  static Swarm With(std::initializer_list<Feature> features);

  void Add(const Part& part, Random& random, const OpBias& bias = {});

  bool Has(Feature feature) const {
    return features_[static_cast<size_t>(feature)];
  }
  void Set(Feature feature, bool on) {
    features_[static_cast<size_t>(feature)] = on;
  }

  // Its programs have about so many statements.
  int length() const { return length_; }
  const Op& PickOp(Random& random) const;
  const std::vector<DType>& dtypes() const { return dtypes_; }
  void set_dtypes(std::vector<DType> dtypes) { dtypes_ = std::move(dtypes); }
  // This is the chance that a second operand is a new source.
  double new_operand() const { return new_operand_; }
  void set_new_operand(double chance) { new_operand_ = chance; }
  // This is the chance that an argument leaves the classes of its recipe.
  double other_class() const { return other_class_; }
  void set_other_class(double chance) { other_class_ = chance; }
  // A list of one tensor, or of the same one again, cannot show that its
  // members were mixed up. With this set, a list has several that differ.
  bool distinct_members() const { return distinct_members_; }
  void set_distinct_members(bool distinct) { distinct_members_ = distinct; }

 private:
  static Swarm DrawPlain(Random& random, const OpBias& bias);
  void AddFamily(Family family, const std::vector<double>& op_weights);
  void AddOp(const Op& op, double weight);
  void DrawParts(Random& random, const OpBias& bias, bool native);

  std::bitset<static_cast<size_t>(Feature::kNearTwins) + 1> features_;
  std::vector<DType> dtypes_;
  int length_ = weights::kLongest;
  double new_operand_ = weights::kNewOperand;
  double other_class_ = weights::kOtherClass;
  bool distinct_members_ = false;
  std::vector<const Op*> ops_;
  std::vector<double> cumulative_;  // Of the weights of `ops_`.
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_SWARM_H_
