// Joins campaigns that ran apart.

#ifndef EXPORTFUZZ_SRC_STORE_MERGE_H_
#define EXPORTFUZZ_SRC_STORE_MERGE_H_

#include <vector>

#include "src/store/campaign_state.h"

namespace xf {

// Adds the campaigns in `folders`, which are only read, to the one in `out`. A
// run that several of them hold counts once, so merging again changes nothing.
// Throws InputError, before anything is written, if one is damaged, or if it
// `needs_baseline` and one ran without. It is broken if the latest run of one
// is.
CampaignResult Merge(const std::vector<Path>& folders, const Path& out,
                     bool needs_baseline);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_STORE_MERGE_H_
