#include "src/oracle/compare.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "src/oracle/values.h"

namespace xf {
namespace {

bool IsInput(const Leaf& leaf) { return leaf.name.starts_with("input "); }

class Comparison {
 public:
  Comparison(Promise promise, const Precision& precision, Keeps keeps)
      : promise_(promise), precision_(precision), keeps_(keeps) {}

  void Add(const Call& expected, const Call& actual) {
    ++call_;
    if (expected.failure || actual.failure) return;
    const bool reshaped = expected.structure && actual.structure &&
                          expected.structure != actual.structure;
    if (reshaped) {
      Note(Kind::kStructure, "the result", *expected.structure,
           *actual.structure);
      return;
    }
    if (expected.outputs.size() != actual.outputs.size()) {
      Note(Kind::kStructure, "the number of outputs", expected.outputs.size(),
           actual.outputs.size());
      return;
    }
    pairs_.clear();
    for (size_t i = 0; i < expected.outputs.size(); ++i) {
      const Kind before = verdict_.kind;
      AddLeaf(expected.outputs[i], actual.outputs[i], std::nullopt);
      AddTraits(expected.outputs[i], actual.outputs[i]);
      if (verdict_.kind != before) verdict_.outputs = {i};
    }
    if (promise_ >= Promise::kState) AddState(expected.state, actual.state);
    if (promise_ >= Promise::kAliasing) CompareAliasing();
    if (keeps_.random && expected.generator != actual.generator) {
      Note<std::string_view>(Kind::kState, "the random generator",
                             "eager's state", "another");
    }
    // A pipeline that is no module shows no parameters.
    for (const Leaf& leaf : actual.gradients) {
      const auto found =
          std::ranges::find(expected.gradients, leaf.name, &Leaf::name);
      if (found != expected.gradients.end())
        AddLeaf(*found, leaf, Kind::kGradient);
    }
  }

  Verdict Result() && { return std::move(verdict_); }

 private:
  template <typename T>
  void Note(Kind kind, std::string_view what, const T& expected,
            const T& actual) {
    if (kind >= verdict_.kind) return;
    verdict_ =
        Verdict::Differs(kind, fmt::format("{} in call {}: expected {}, got {}",
                                           what, call_, expected, actual));
    verdict_.call = call_;
  }

  // Later calls may have layouts that the pipeline was not built for.
  void AddTraits(const Leaf& expected, const Leaf& actual) {
    const auto layout = [](const Leaf& leaf) {
      return leaf.strides.empty() ? "contiguous"
                                  : fmt::format("{}", leaf.strides);
    };
    if (keeps_.gradients && expected.requires_grad != actual.requires_grad) {
      Note(Kind::kGradient, "the requires_grad of " + expected.name,
           expected.requires_grad, actual.requires_grad);
    }
    if (keeps_.layout && call_ == 1 && expected.strides != actual.strides) {
      Note(Kind::kLayout, "the strides of " + expected.name, layout(expected),
           layout(actual));
    }
  }

  // Only for an output does the kind say what about it is wrong.
  void AddLeaf(const Leaf& expected, const Leaf& actual,
               std::optional<Kind> role) {
    pairs_.emplace_back(&expected, &actual);
    const auto kind = [&](Kind of_output) { return role.value_or(of_output); };
    // Nothing bounds the arithmetic of a backward pass.
    const Precision precision =
        role == Kind::kGradient ? precision_.value_or(Tolerance()) : precision_;
    const std::string& name = expected.name;
    if (expected.dtype != actual.dtype) {
      Note(kind(Kind::kDType), name, expected.dtype, actual.dtype);
    } else if (expected.shape != actual.shape ||
               expected.size() != actual.size()) {
      Note(kind(Kind::kShape), "the shape of " + name, expected.shape,
           actual.shape);
    } else if (!actual.device.empty() && expected.device != actual.device) {
      Note(kind(Kind::kDevice), "the device of " + name, expected.device,
           actual.device);
    } else if (kind(Kind::kValue) < verdict_.kind) {
      const auto mismatch = CompareValues(expected, actual, precision);
      if (!mismatch) return;
      Note(kind(Kind::kValue), name, mismatch->expected, mismatch->actual);
      if (!mismatch->extent.empty()) verdict_.notes = {mismatch->extent};
    }
  }

  // Buffers that a pipeline does not expose show only in the second call. The
  // caller always sees its own inputs, and so an entry that one has gained.
  void AddState(const std::vector<Leaf>& expected,
                const std::vector<Leaf>& actual) {
    for (const Leaf& leaf : expected) {
      const auto found = std::ranges::find(actual, leaf.name, &Leaf::name);
      if (found != actual.end()) {
        AddLeaf(leaf, *found, Kind::kState);
      } else if (IsInput(leaf)) {
        Note<std::string_view>(Kind::kState, leaf.name, "an entry", "none");
      }
    }
    for (const Leaf& leaf : actual) {
      if (IsInput(leaf) &&
          std::ranges::count(expected, leaf.name, &Leaf::name) == 0)
        Note<std::string_view>(Kind::kState, leaf.name, "no entry", "one");
    }
  }

  void CompareAliasing() {
    if (verdict_.kind <= Kind::kAlias) return;
    const auto word = [](bool shared) {
      return std::string_view(shared ? "shared" : "separate");
    };
    for (size_t i = 0; i < pairs_.size(); ++i) {
      const auto [expected, actual] = pairs_[i];
      for (size_t j = i + 1; j < pairs_.size(); ++j) {
        const auto [other_expected, other_actual] = pairs_[j];
        if (std::min({expected->storage, actual->storage,
                      other_expected->storage, other_actual->storage}) < 0) {
          continue;
        }
        const bool should = expected->storage == other_expected->storage;
        if (should == (actual->storage == other_actual->storage)) continue;
        Note(
            Kind::kAlias,
            "the storage of " + expected->name + " and " + other_expected->name,
            word(should), word(!should));
        return;
      }
    }
  }

  Promise promise_;
  Precision precision_;
  Keeps keeps_;
  int call_ = 0;
  std::vector<std::pair<const Leaf*, const Leaf*>> pairs_;
  Verdict verdict_;
};

}  // namespace

Verdict Compare(const Calls& expected, const Calls& actual, Promise promise,
                const Precision& precision, Keeps keeps) {
  if (expected.size() != actual.size()) {
    return Verdict::Differs(Kind::kStructure, "a call is missing");
  }
  Comparison comparison(promise, precision, keeps);
  for (size_t i = 0; i < expected.size(); ++i)
    comparison.Add(expected[i], actual[i]);
  return std::move(comparison).Result();
}

}  // namespace xf
