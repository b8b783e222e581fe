// How seldom a pipeline has met an op, and each fact about it. Generating is a
// hundred times cheaper than tracing, so a campaign can afford to be choosy.

#ifndef EXPORTFUZZ_SRC_SEARCH_RARITY_H_
#define EXPORTFUZZ_SRC_SEARCH_RARITY_H_

#include "src/search/support_model.h"

namespace xf {

// Counts the program's forms as tried.
void NoteTried(const Facts& facts, SupportModel& table);

// Returns the mean over its statements. A form that was never met is worth 1.
double Rarity(const Facts& facts, const SupportModel& table);

// Returns a factor for the op's weight: above 1 if it has come up less than
// most.
double RarityBias(const Op& op, const SupportModel& table);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_RARITY_H_
