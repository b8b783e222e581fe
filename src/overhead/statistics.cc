#include "src/overhead/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace xf::overhead {
namespace {

// Neighbours can slow all the benchmarks of a stage alike, so no number of
// them shows that a ratio below this is the code's doing.
constexpr double kTolerated = 1.3;
// Repetitions run back to back, so they can agree and still all be off. The
// logarithm of their mean is never taken as surer than this, which also lets a
// single time be tested.
constexpr double kLeastError = 0.12;
// One false alarm in 4,000 tests, even with a true ratio of kTolerated.
constexpr double kCriticalZ = 3.5;

struct Mean {
  double value;
  double variance;
};

Mean MeanLogarithm(std::span<const double> times) {
  const auto count = static_cast<double>(times.size());
  double mean = 0;
  for (const double time : times) mean += std::log(time) / count;
  double squares = 0;
  for (const double time : times) squares += std::pow(std::log(time) - mean, 2);
  const double spread = count > 1 ? squares / (count - 1) : 0;
  return {mean, std::max(spread / count, kLeastError * kLeastError)};
}

bool Significant(double log_ratio, double variance) {
  return log_ratio - std::log(kTolerated) > kCriticalZ * std::sqrt(variance);
}

}  // namespace

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2],
                       values[values.size() / 2]);
}

std::optional<double> GrowthExponent(const std::array<double, 3>& costs) {
  const double first = costs[1] - costs[0];
  const double second = costs[2] - costs[1];
  if (first <= 0 || second <= 0) return std::nullopt;
  return std::log10(second / first);
}

Slowdown::Slowdown(std::span<const double> before,
                   std::span<const double> after) {
  const Mean from = MeanLogarithm(before);
  const Mean to = MeanLogarithm(after);
  log_ratio_ = to.value - from.value;
  variance_ = from.variance + to.variance;
}

Slowdown Slowdown::Pooled(std::span<const Slowdown> parts) {
  const auto count = static_cast<double>(parts.size());
  Slowdown pooled(0, 0);
  for (const Slowdown& part : parts) {
    pooled.log_ratio_ += part.log_ratio_ / count;
    pooled.variance_ += part.variance_ / (count * count);
  }
  return pooled;
}

Slowdown Slowdown::Discounting(double factor) const {
  const double explained = std::clamp(
      std::log(factor), std::min(log_ratio_, 0.0), std::max(log_ratio_, 0.0));
  return {log_ratio_ - explained, variance_};
}

double Slowdown::ratio() const { return std::exp(log_ratio_); }

bool Slowdown::SurelySlower() const {
  return Significant(log_ratio_, variance_);
}

bool Slowdown::SurelyFaster() const {
  return Significant(-log_ratio_, variance_);
}

}  // namespace xf::overhead
