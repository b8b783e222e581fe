// One process of a campaign, with its own worker: generate, check, triage.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_JOB_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_JOB_H_

#include "src/campaign/options.h"
#include "src/campaign/store.h"

namespace xf {

struct JobPlan {
  int number = 0;
  uint64_t seed = 0;
  int64_t programs = 0;
  Seconds deadline = Seconds::max();
};

// Sends the supervisor JSON lines: "versions" and "skipped" once, "tally" and
// "news" as it goes, and last "done", "broken" or "bad_input".
void RunJob(const CampaignOptions& options, const JobPlan& plan, Store& store,
            const Channel& supervisor);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_JOB_H_
