// How seldom a pipeline has met an op, and each fact about it. Generating is a
// hundred times cheaper than tracing, so a campaign can afford to be choosy.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_RARITY_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_RARITY_H_

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "src/triage/facts.h"

namespace xf {

class Rarity {
 public:
  void Record(const Facts& facts);

  // The mean over its statements. A form that was never met is worth 1.
  double Of(const Facts& facts) const;

  // A factor for the op's weight: above 1 if it has come up less than most.
  double Bias(const Op& op) const;

 private:
  double WorthOf(uint64_t form) const;

  std::unordered_map<uint64_t, int> forms_;
  std::vector<int> ops_ = std::vector<int>(AllOps().size());
  int64_t statements_ = 0;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_RARITY_H_
