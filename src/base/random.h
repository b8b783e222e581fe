// A seeded random source that gives the same draws with every standard
// library, which the standard distributions do not promise.

#ifndef EXPORTFUZZ_SRC_BASE_RANDOM_H_
#define EXPORTFUZZ_SRC_BASE_RANDOM_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>

namespace xf {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}
  // An independent sequence for each `stream` of one seed.
  Random(uint64_t seed, uint64_t stream)
      : state_(Random(Random(seed).Next() + stream).Next()) {}

  // SplitMix64.
  uint64_t Next() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  // In [0, count); 0 if that is empty.
  size_t Below(size_t count) { return count == 0 ? 0 : Next() % count; }

  // In [low, high]; `low` if that is empty.
  int64_t Between(int64_t low, int64_t high) {
    return high < low ? low : low + static_cast<int64_t>(Below(high - low + 1));
  }

  // In [0, 1).
  double Unit() { return static_cast<double>(Next() >> 11) * 0x1p-53; }

  bool Chance(double probability) { return Unit() < probability; }

  template <typename Range>
  const auto& Pick(const Range& range) {
    return range[Below(std::size(range))];
  }

  template <typename T>
  T OneOf(std::initializer_list<T> values) {
    return values.begin()[Below(values.size())];
  }

  // An index, with odds in proportion to its weight.
  template <typename Range>
  size_t Weighted(const Range& weights) {
    double left = 0;
    for (const double weight : weights) left += weight;
    left *= Unit();
    size_t index = 0;
    while (index + 1 < std::size(weights) && (left -= weights[index]) >= 0) {
      ++index;
    }
    return index;
  }

  template <typename Range>
  void Shuffle(Range& range) {
    for (size_t n = std::size(range); n > 1; --n) {
      std::swap(range[n - 1], range[Below(n)]);
    }
  }

 private:
  uint64_t state_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_BASE_RANDOM_H_
