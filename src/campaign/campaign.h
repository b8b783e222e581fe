// Runs a campaign's jobs, and keeps its summary.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_CAMPAIGN_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_CAMPAIGN_H_

#include "src/search/options.h"
#include "src/store/campaign_state.h"

namespace xf {

// A worker takes up to a gigabyte, so memory can be a tighter limit than cores.
inline constexpr int kGigabytesPerJob = 2;

// Resumes the campaign in the folder, if there is one. SIGINT and SIGTERM end
// it early. Throws InputError if the folder is in use, or a later release
// wrote it.
CampaignResult RunCampaign(const CampaignOptions& options);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_CAMPAIGN_H_
