// Runs a campaign's jobs, and keeps its summary.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_CAMPAIGN_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_CAMPAIGN_H_

#include <vector>

#include "src/campaign/options.h"
#include "src/report/summary.h"

namespace xf {

struct CampaignResult {
  Summary summary;
  std::vector<Fault> findings;
};

// Resumes the campaign in the folder, if there is one. SIGINT and SIGTERM end
// it early. Throws InputError if the folder is in use or damaged.
CampaignResult RunCampaign(const CampaignOptions& options);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_CAMPAIGN_H_
