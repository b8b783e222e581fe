// The arithmetic on readings: growth, and the test for a slowdown.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_STATISTICS_H_
#define EXPORTFUZZ_SRC_OVERHEAD_STATISTICS_H_

#include <array>
#include <optional>
#include <span>
#include <vector>

namespace xf::overhead {

// `values` must not be empty.
double Median(std::vector<double> values);

// The k of `cost = a + b * size^k`, from the costs at three sizes that are each
// ten times the last. The fixed part `a` would hide a quadratic stage from a
// straight line through the logarithms. Empty if the costs do not rise.
std::optional<double> GrowthExponent(const std::array<double, 3>& costs);

// An estimate of how many times slower something has become.
class Slowdown {
 public:
  // From repeated times, which must be positive.
  Slowdown(std::span<const double> before, std::span<const double> after);

  // The geometric mean of several, which is surer than each of them.
  static Slowdown Pooled(std::span<const Slowdown> parts);

  // Lays up to `factor` of the change at the machine's door. That never makes a
  // change larger, as the factor is uncertain too.
  Slowdown Discounting(double factor) const;

  double ratio() const;

  // One-sided z-tests of a change beyond what a busy machine does by itself.
  bool SurelySlower() const;
  bool SurelyFaster() const;

 private:
  Slowdown(double log_ratio, double variance)
      : log_ratio_(log_ratio), variance_(variance) {}

  double log_ratio_;
  double variance_;  // Of `log_ratio_`.
};

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_STATISTICS_H_
