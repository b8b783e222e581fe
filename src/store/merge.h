// Joins campaigns that ran apart.

#ifndef EXPORTFUZZ_SRC_STORE_MERGE_H_
#define EXPORTFUZZ_SRC_STORE_MERGE_H_

#include <optional>
#include <vector>

#include "src/store/campaign_state.h"

namespace xf {

// Adds the campaigns in `folders`, which are only read, to the one in `out`. A
// run that several of them hold counts once, so merging again changes nothing.
// Throws InputError, before anything is written, if one is damaged, or if the
// `gate` is about regressions and one ran without a baseline. Its record is the
// sum of those of their latest runs, and it is broken if one of those is.
CampaignResult Merge(const std::vector<Path>& folders, const Path& out,
                     std::optional<Question> gate, const Reporter& report);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_STORE_MERGE_H_
