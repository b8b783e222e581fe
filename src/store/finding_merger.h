// Brings the findings and the corpus of other folders into a campaign, so that
// it still has one finding for each cause. No job may be running in it.

#ifndef EXPORTFUZZ_SRC_STORE_FINDING_MERGER_H_
#define EXPORTFUZZ_SRC_STORE_FINDING_MERGER_H_

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "src/store/finding_folder.h"
#include "src/triage/identity.h"

namespace xf {

// A finding, with where it lies and what its program last did.
struct Located {
  Fault fault;
  Path folder;
  LastSeen last;
};

// Returns the findings of the campaign in `folder`. Throws InputError.
std::vector<Located> LocateFindings(const Path& folder);

class FindingMerger {
 public:
  explicit FindingMerger(Path folder);

  struct Joined {
    std::string id;  // It has this id in the joined campaign.
                     // One that is back after a fix, and not known, is new too.
    bool is_new = false;
  };
  // Copies the finding, or adds its triggers and `hits` to the one that has its
  // cause. Without hits, doing so twice changes nothing.
  Joined Add(const Located& other, int64_t hits = 0);
  // Each finding that is named then has at least so many.
  void RaiseHits(const std::map<std::string, int64_t>& hits);

  void AddCorpusOf(const Path& other) const;

 private:
  std::optional<size_t> TwinOf(const Located& other) const;
  const Located& Copy(const Located& other);

  Path folder_;
  std::deque<Located> findings_;
  std::vector<Comparable> comparable_;  // One for each of them.
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_STORE_FINDING_MERGER_H_
