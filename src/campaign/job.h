// One process of a campaign, with its own worker: generate, check, triage.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_JOB_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_JOB_H_

#include "src/search/options.h"
#include "src/store/store.h"

namespace xf {

struct JobPlan {
  int number = 0;
  int jobs = 1;
  uint64_t seed = 0;
  int64_t programs = 0;
  Seconds deadline = Seconds::max();
  // What earlier runs left unexamined. A job that replaces another gets none,
  // since one of them may be what ended that job.
  std::vector<Path> backlog;
};

// Sends the supervisor JSON lines: "versions" and its like once, "tally" and
// its like as it goes, a "note" for the user, "waiting" while it times a child,
// and last "done", "broken" or "bad_input".
void RunJob(const CampaignOptions& options, const JobPlan& plan, Store& store,
            const Channel& supervisor);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_JOB_H_
