// One process of a campaign, with its own worker: generate, check, triage.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_JOB_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_JOB_H_

#include "src/search/options.h"
#include "src/store/backlog.h"
#include "src/store/store.h"

namespace xf {

// The generator runs each statement on the linked LibTorch as it adds it.
inline constexpr std::string_view kLibTorchCrashed =
    "The linked LibTorch crashed while a program was generated, so test that "
    "build with --python, where such a crash is a finding.";

struct JobPlan {
  Shard job;
  uint64_t seed = 0;
  int64_t programs = 0;
  Seconds deadline = Seconds::max();
  // What earlier runs, or the job that this one replaces, left unexamined.
  std::vector<Backlog::Entry> backlog;
};

// Sends the supervisor JSON lines: "versions", "shared" and "unchecked_faults"
// once, "tally" and its like as it goes, "progress" while it starts, "waiting"
// while it times a child, and last "done", "broken" or "bad_input".
void RunJob(const CampaignOptions& options, const JobPlan& plan, Store& store,
            const Channel& supervisor);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_JOB_H_
