#include "src/generate/enlarge.h"

#include <algorithm>
#include <bit>
#include <map>

#include "src/eval/evaluate.h"
#include "src/generate/weights.h"
#include "src/program/edit.h"

namespace xf {
namespace {

// No tile or vector is a multiple of this, so a misplaced one shows.
constexpr size_t kPeriod = 13;

using Tails = std::map<int64_t, int64_t>;  // The sizes that grow are the keys.

Program Resized(Program program, const Tails& tails, int64_t power) {
  ChangeShapes(program, [&](Dims& sizes) {
    for (int64_t& size : sizes) {
      if (tails.contains(size)) size = power + tails.at(size);
    }
  });
  for (Source& source : program.sources) {
    source.dynamic.clear();
    source.next_strides.clear();
    if (!source.strides.empty()) {
      source.strides =
          ContiguousStrides({source.sizes.rbegin(), source.sizes.rend()});
      std::ranges::reverse(source.strides);
    }
    for (std::vector<double>* data : {&source.data, &source.next}) {
      for (size_t i = 0; !data->empty() && data->size() < kPeriod; ++i)
        data->push_back(data->at(i));
    }
  }
  return program;
}

bool Fits(const Program& program, int64_t elements) {
  int64_t all = 0;
  for (const Source& source : program.sources) {
    if (!WithinLimits(source.sizes) || source.Extent(0) > kMaxElements)
      return false;
    all += Count(source.sizes);
  }
  return all <= elements;
}

}  // namespace

std::optional<Program> Enlarge(const Program& program, Device device,
                               Random& random) {
  Dims sizes;
  for (const Source& source : program.sources)
    std::ranges::copy_if(source.sizes, std::back_inserter(sizes),
                         [](int64_t size) { return size > 1; });
  if (sizes.empty()) return std::nullopt;
  Tails tails;
  for (int count = random.Chance(weights::kTwoLargeSizes) ? 2 : 1; count > 0;
       --count)
    tails[random.Pick(sizes)] = random.OneOf<int64_t>({0, 1, 1, -1, 3, 7});
  // Most programs that cannot grow show that at a size that costs little.
  if (!Evaluate(Resized(program, tails, 16), device).valid())
    return std::nullopt;
  const int64_t elements = int64_t{3} << random.Between(
                               8, std::bit_width(uint64_t{kMaxElements}) - 2);
  for (int64_t power = kMaxElements / 2; power >= 16; power /= 2) {
    Program large = Resized(program, tails, power);
    if (Fits(large, elements)) return large;
  }
  return std::nullopt;
}

}  // namespace xf
