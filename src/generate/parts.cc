#include "src/generate/parts.h"

#include <algorithm>

#include "src/base/text.h"

namespace xf {
namespace {

std::vector<const Op*> Named(std::string_view names) {
  std::vector<const Op*> ops;
  for (const std::string& name : Split(names, ' '))
    ops.push_back(&OpNamed(name));
  return ops;
}

template <typename Suits>
std::vector<const Op*> Where(Suits suits, std::string_view others) {
  std::vector<const Op*> ops = Named(others);
  for (const Op& op : AllOps()) {
    if (suits(op)) ops.push_back(&op);
  }
  return ops;
}

std::vector<const Op*> Of(Family family, std::string_view others = "") {
  return Where([&](const Op& op) { return op.family == family; }, others);
}

std::vector<const Op*> Of(Math math, std::string_view others = "") {
  return Where(
      [&](const Op& op) {
        return op.math == math && op.family != Family::kLayer;
      },
      others);
}

// Each family fills as many places, the most with the ops that it lists first.
std::vector<const Op*> Evenly(std::initializer_list<Family> families) {
  std::vector<const Op*> ops;
  for (const Family family : families) {
    std::vector<const Op*> own = Of(family);
    std::erase_if(own, [](const Op* op) { return op->NeedsItsPart(); });
    for (size_t place = 0; place < 64; ++place)
      ops.push_back(own[place * place * own.size() / 64 / 64]);
  }
  return ops;
}

}  // namespace

std::span<const Part> AllParts() {
  using enum Feature;
  using enum DType;
  // clang-format off
  static const std::vector<Part> kParts = {
      {kChangingState, "changing state", 2, false, Named("rebind rebind rebind hold lazy_buffer index_copy_ index_put_"), {kBuffers}},
      {kTwoNames, "two names", 1, false, {}, {kBuffers}},
      {kArguments, "arguments", 1.5, false, Named("rebind store append")},
      {kNewLayouts, "new layouts", 1, true, {}, {kStrides}},
      {kMoreCalls, "more calls", 1.5, false, Named("tensor zeros"), {kBuffers}},
      {kControlFlow, "control flow", 1, false, Named("cond cond while_loop scan map")},
      {kSubmoduleCalls, "submodule calls", 0.7, false, Named("submodule"), {kBuffers, kSubmodules}},
      {kDataValues, "data values", 1.5, true, Named("nonzero masked_select getitem getitem setitem setitem narrow")},
      {kCustomOps, "custom ops", 1.5, false, Of(Family::kCustom)},
      {kRegions, "regions", 1, false, Of(Family::kRegion, "autocast"), {kParameters}, {kFloat32}},
      {kLayers, "layers", 1.5, true, Of(Family::kLayer), {kParameters, kBuffers}, {kFloat32}},
      {kComplex, "complex", 1, true, Named("conj conj imag real view_as_real view_as_complex resolve_conj resolve_neg"), {}, {kComplex64, kComplex64, kComplex64, kComplex128}},
      {kRareDTypes, "rare dtypes", 1, true, Named("to.dtype copy_"), {}, {kUInt16, kUInt32, kUInt64, kFloat8E4M3, kFloat8E5M2}},
      {kNamedDimensions, "named dimensions", 1, false, {}, {kDynamic}},
      {kGradients, "gradients", 0.5, false, Named("detach detach detach_ data double_gradient grad_mode mul.Tensor mul.Tensor to.dtype copy_"), {kParameters, kNoGrad}, {kFloat32, kFloat32, kFloat32, kFloat64}},
      {kRandomNumbers, "random numbers", 0.5, false, Of(Math::kDraws), {}, {kFloat32}},
      {kRounding, "rounding", 0.5, true, Of(Math::kRounds, "to.dtype to.dtype to.dtype to.dtype to.dtype to.dtype to.other to.device type_as _to_copy copy_ copy_ copy_ setitem"), {}, {kFloat32, kFloat32, kFloat16, kBFloat16}},
      {kMemoryFormats, "memory formats", 0.5, true, Named("clone contiguous to.dtype to.dtype_layout _to_copy zeros_like full_like permute add.Tensor"), {kStrides}},
      // Its programs are drawn small, and then enlarged.
      {kLargeTensors, "large tensors", 0, false, Named("to.dtype copy_ clone add.Tensor add_.Scalar mul.Tensor sum sum.dim_IntList amax transpose.int"), {}, {}, 3, 4},
      {kCoreSubject, "core subject", 0, true, Evenly({Family::kConvert, Family::kConvert, Family::kCopy, Family::kCreate, Family::kView, Family::kView, Family::kInPlace, Family::kIndexed, Family::kMetadata}), {kBuffers, kAttributes, kMoreCalls}, {}, 6, 4},
      {kDynamicSizes, "dynamic sizes", 0, false, Evenly({Family::kView, Family::kView, Family::kCompute, Family::kCreate, Family::kCopy, Family::kInPlace, Family::kIndexed, Family::kMetadata}), {kProperties}, {}, 5, 4},
      {kNearTwins, "near twins", 0, true, Evenly({Family::kCompute, Family::kCompute, Family::kCompute, Family::kConvert, Family::kCreate, Family::kView}), {}, {}, 5, 4},
  };
  // clang-format on
  return kParts;
}

const Part& PartFor(Feature feature) {
  return *std::ranges::find(AllParts(), feature, &Part::feature);
}

}  // namespace xf
