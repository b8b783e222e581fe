#include "src/oracle/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace xf {
namespace {

Element At(const Leaf& leaf, size_t i) {
  return leaf.bulk ? (*leaf.bulk)[i] : leaf.values[i];
}

double Real(const Element& element) {
  return std::visit([](auto n) { return static_cast<double>(n); }, element);
}

bool IsDouble(const Leaf& leaf) {
  return leaf.dtype == "float64" || leaf.dtype == "complex128";
}

// Each is above the noise that a deep network gathers in that dtype, and below
// the rounding of the next narrower one, so that a lost cast shows.
double DefaultRtol(const Leaf& leaf) {
  if (IsDouble(leaf)) return 1e-11;
  if (leaf.dtype == "float16" || leaf.dtype == "complex32") return 4e-3;
  // A Python float most likely comes from a float32's item().
  return leaf.dtype == "bfloat16" ? 3e-2 : 5e-5;
}

// The median of a sample, without zeros and the huge fill values of masks,
// which say nothing about how large the terms of a sum were.
double TypicalMagnitude(const Leaf& leaf) {
  constexpr double kFill = 1e9;
  const size_t count = CountOf(leaf);
  const size_t step = (count >> 16) | 1;
  std::vector<double> sizes;
  for (size_t i = 0; i < count; i += step) {
    const double size = std::abs(Real(At(leaf, i)));
    if (size > 0 && size < kFill) sizes.push_back(size);
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + ((std::ssize(sizes) - 1) / 2);
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

class Margin {
 public:
  explicit Margin(double atol) : atol_(atol) {}
  Margin(const Leaf& leaf, const Tolerance& given)
      : rtol_(given.rtol.value_or(DefaultRtol(leaf))),
        // A result near zero carries the noise of the terms that cancelled.
        atol_(given.atol.value_or(DefaultRtol(leaf) *
                                  std::max(TypicalMagnitude(leaf), 0.2))) {}

  double Around(const Element& expected) const {
    const bool rounds = std::holds_alternative<double>(expected) &&
                        std::isfinite(Real(expected));
    return rounds ? atol_ + (rtol_ * std::abs(Real(expected))) : 0;
  }

  bool Allows(const Element& a, const Element& b) const {
    if (a == b) return true;
    if (a.index() == 0 && b.index() == 0) return false;
    return std::abs(Real(a) - Real(b)) <= Around(a) ||
           (std::isnan(Real(a)) && std::isnan(Real(b)));
  }

 private:
  double rtol_ = 0;
  double atol_ = 0;
};

// A few elements, from just before `position`.
std::string Excerpt(const Leaf& leaf, size_t position, bool exact) {
  const size_t shown = exact ? 8 : 4;
  const size_t first = position < shown ? 0 : position - 2;
  const size_t last = std::min(first + shown, CountOf(leaf));
  const bool narrow = !exact && !IsDouble(leaf) && leaf.dtype != "python:float";
  std::string text = first > 0 ? fmt::format("[(from {}) ", first) : "[";
  for (size_t i = first; i < last; ++i) {
    const Element element = At(leaf, i);
    text +=
        narrow && std::holds_alternative<double>(element)
            ? fmt::format("{}", static_cast<float>(Real(element)))
            : std::visit([](auto n) { return fmt::format("{}", n); }, element);
    if (i + 1 < last) text += ", ";
  }
  return text + (last < CountOf(leaf) ? ", ...]" : "]");
}

std::vector<int64_t> IndexOf(const Leaf& leaf, size_t position) {
  auto rest = static_cast<int64_t>(position);
  if (leaf.dtype.starts_with("complex")) rest /= 2;
  std::vector<int64_t> index(leaf.shape.size());
  for (size_t dim = index.size(); dim-- > 0;) {
    const int64_t size = std::max<int64_t>(leaf.shape[dim], 1);
    index[dim] = rest % size;
    rest /= size;
  }
  return index;
}

std::string Extent(const Leaf& expected, const Leaf& actual,
                   const Margin& margin, size_t first) {
  size_t wrong = 0;
  double worst = 0;
  double allowed = 0;
  for (size_t i = first; i < CountOf(expected); ++i) {
    const Element wanted = At(expected, i);
    if (margin.Allows(wanted, At(actual, i))) continue;
    ++wrong;
    if (const double error = std::abs(Real(wanted) - Real(At(actual, i)));
        error > worst) {
      worst = error;
      allowed = margin.Around(wanted);
    }
  }
  std::string text =
      fmt::format("{} of {} values {}, first at {}.", wrong, CountOf(expected),
                  wrong == 1 ? "differs" : "differ", IndexOf(expected, first));
  if (allowed == 0) return text;
  return fmt::format(
      "{} The largest error is {:.3g}, where --rtol and --atol allow {:.3g}.",
      text, worst, allowed);
}

}  // namespace

size_t CountOf(const Leaf& leaf) {
  return leaf.bulk ? leaf.bulk->count : leaf.values.size();
}

std::optional<Mismatch> CompareValues(const Leaf& expected, const Leaf& actual,
                                      const Precision& precision) {
  if (expected.bulk == actual.bulk && expected.values == actual.values)
    return std::nullopt;
  const Margin margin =
      precision ? Margin(expected, *precision) : Margin(expected.margin);
  for (size_t i = 0, count = CountOf(expected); i < count; ++i) {
    if (margin.Allows(At(expected, i), At(actual, i))) continue;
    return Mismatch{Excerpt(expected, i, !precision),
                    Excerpt(actual, i, !precision),
                    precision ? Extent(expected, actual, margin, i) : ""};
  }
  return std::nullopt;
}

}  // namespace xf
