// What a campaign is asked to do.

#ifndef EXPORTFUZZ_SRC_SEARCH_OPTIONS_H_
#define EXPORTFUZZ_SRC_SEARCH_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/report/summary.h"
#include "src/search/case_queue.h"
#include "src/target/checker.h"

namespace xf {

struct CampaignOptions {
  CheckerOptions checker;
  Path baseline;  // Its interpreter; empty if there is none.
  Question question = Question::kNew;
  bool is_gate = false;  // Its exit code answers the question.
  Path folder;
  std::vector<Path> known;      // Folders of known faults.
  std::optional<Seconds> time;  // It ends at the first limit that it reaches.
  std::optional<int64_t> programs;
  std::optional<uint64_t> seed;
  int jobs = 1;
  bool guided = true;  // Rarity and coverage steer the search.
  bool plain = false;  // No packs, and no stage shared among pipelines.
  bool sweeps = true;
  Stripe shard;  // It runs this part of the sweep.
  // It aims at these, or if there are none, at what differs from the baseline.
  std::vector<const Op*> ops;
  std::vector<std::string> focus;

  std::set<std::string> without;  // These mechanisms are switched off.

  bool Has(const std::string& mechanism) const {
    return !without.contains(mechanism);
  }
  // Then neither the clock nor the cache may affect which programs are made.
  bool Repeats() const { return seed && programs; }
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_OPTIONS_H_
