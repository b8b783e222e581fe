#include "src/oracle/compare.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace xf {
namespace {

double Real(const Element& element) {
  return std::visit([](auto n) { return static_cast<double>(n); }, element);
}

// The allowed error, as a share of the tensor's largest finite magnitude.
double Noise(const std::string& dtype) {
  if (dtype == "float64" || dtype == "complex128") return 1e-11;
  if (dtype == "float32" || dtype == "complex64") return 1e-4;
  if (dtype == "float16") return 4e-3;
  return dtype == "bfloat16" ? 3e-2 : 0;
}

double Margin(const Leaf& leaf, Precision precision) {
  if (precision == Precision::kExact) return 0;
  double largest = 1;
  for (const Element& element : leaf.values) {
    const double size = std::abs(Real(element));
    if (std::isfinite(size)) largest = std::max(largest, size);
  }
  return largest * Noise(leaf.dtype);
}

bool Close(const Element& a, const Element& b, double margin) {
  if (a == b) return true;
  if (a.index() == 0 && b.index() == 0) return false;
  return std::abs(Real(a) - Real(b)) <= margin ||
         (std::isnan(Real(a)) && std::isnan(Real(b)));
}

// A few elements, from just before `position`.
std::string Excerpt(const Leaf& leaf, size_t position) {
  constexpr size_t kShown = 8;
  const size_t first = position < kShown ? 0 : position - 2;
  const size_t last = std::min(first + kShown, leaf.values.size());
  std::string text = first > 0 ? fmt::format("[(from {}) ", first) : "[";
  for (size_t i = first; i < last; ++i) {
    text +=
        std::visit([](auto n) { return fmt::format("{}", n); }, leaf.values[i]);
    if (i + 1 < last) text += ", ";
  }
  return text + (last < leaf.values.size() ? ", ...]" : "]");
}

class Comparison {
 public:
  Comparison(Promise promise, Precision precision)
      : promise_(promise), precision_(precision) {}

  void Add(const Call& expected, const Call& actual) {
    ++call_;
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
      AddLeaf(expected.outputs[i], actual.outputs[i], /*is_state=*/false);
    }
    if (promise_ >= Promise::kState) AddState(expected.state, actual.state);
    if (promise_ >= Promise::kAliasing) CompareAliasing();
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
  }

  void AddLeaf(const Leaf& expected, const Leaf& actual, bool is_state) {
    pairs_.emplace_back(&expected, &actual);
    const auto kind = [&](Kind of_output) {
      return is_state ? Kind::kState : of_output;
    };
    const std::string& name = expected.name;
    if (expected.dtype != actual.dtype) {
      Note(kind(Kind::kDType), name, expected.dtype, actual.dtype);
    } else if (expected.shape != actual.shape ||
               expected.values.size() != actual.values.size()) {
      Note(kind(Kind::kShape), "the shape of " + name, expected.shape,
           actual.shape);
    } else if (!actual.device.empty() && expected.device != actual.device) {
      Note(kind(Kind::kDevice), "the device of " + name, expected.device,
           actual.device);
    } else {
      const double margin = Margin(expected, precision_);
      for (size_t i = 0; i < expected.values.size(); ++i) {
        if (Close(expected.values[i], actual.values[i], margin)) continue;
        Note(kind(Kind::kValue), name, Excerpt(expected, i),
             Excerpt(actual, i));
        return;
      }
    }
  }

  // State that a pipeline does not expose shows only in the second call.
  void AddState(const std::vector<Leaf>& expected,
                const std::vector<Leaf>& actual) {
    for (const Leaf& leaf : expected) {
      const auto found = std::ranges::find(actual, leaf.name, &Leaf::name);
      if (found != actual.end()) AddLeaf(leaf, *found, /*is_state=*/true);
    }
  }

  void CompareAliasing() {
    if (verdict_.differs()) return;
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
  int call_ = 0;
  std::vector<std::pair<const Leaf*, const Leaf*>> pairs_;
  Verdict verdict_;
};

}  // namespace

Verdict Compare(const Calls& expected, const Calls& actual, Promise promise,
                Precision precision) {
  if (expected.size() != actual.size()) {
    return Verdict::Differs(Kind::kStructure, "a call is missing");
  }
  Comparison comparison(promise, precision);
  for (size_t i = 0; i < expected.size(); ++i)
    comparison.Add(expected[i], actual[i]);
  return std::move(comparison).Result();
}

}  // namespace xf
