// Brings the findings and the corpus of other folders into a campaign, so that
// it still has one finding for each cause. No job may be running in it.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_JOINER_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_JOINER_H_

#include <string>
#include <vector>

#include "src/campaign/finding_folder.h"

namespace xf {

// A finding, with where it lies and what its program last did.
struct Located {
  Fault fault;
  Path folder;
  Sighting last;
};

// Of the campaign in `folder`. Throws InputError.
std::vector<Located> LocateFindings(const Path& folder);

class Joiner {
 public:
  explicit Joiner(Path folder)
      : folder_(std::move(folder)), findings_(LocateFindings(folder_)) {}

  struct Joined {
    std::string id;       // In this campaign.
    bool is_new = false;  // Or back after it was fixed, and not known.
  };
  // Copies the finding, or adds its triggers and `hits` to the one that has its
  // cause. Without hits, doing so twice changes nothing.
  Joined Add(const Located& other, int64_t hits = 0);
  void RaiseHits(const std::string& id, int64_t to);

  void AddCorpusOf(const Path& other) const;

 private:
  Located* TwinOf(const Located& other);
  const Located& Copy(const Located& other);

  Path folder_;
  std::vector<Located> findings_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_JOINER_H_
