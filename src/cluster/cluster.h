// Runs a campaign on a Ray cluster. Each shard is a task that resumes a copy of
// the findings and the corpus for one round, and is then merged back.

#ifndef EXPORTFUZZ_SRC_CLUSTER_CLUSTER_H_
#define EXPORTFUZZ_SRC_CLUSTER_CLUSTER_H_

#include <map>
#include <string>
#include <vector>

#include "src/store/campaign_state.h"

namespace xf {

struct ClusterOptions {
  std::string address;
  Path python;  // That has Ray.
  Seconds round{0};
  std::optional<int> shards;  // By default, as many as the cluster can run.
  // For each shard's `run`: those that say what to test, and how.
  std::vector<std::string> flags;
  // Each shard gets these files, under these names.
  std::map<std::string, Path> files;
};

// Like RunCampaign. A signal ends it at once, with the rounds that are over.
CampaignResult RunOnCluster(const CampaignOptions& options,
                            const ClusterOptions& cluster);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CLUSTER_CLUSTER_H_
