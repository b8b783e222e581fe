// Files faults in a campaign's store, with their scripts, and runs the programs
// of reported ones again.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_FINDINGS_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_FINDINGS_H_

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "src/outcome/record.h"
#include "src/store/store.h"
#include "src/triage/investigate.h"

namespace xf {

class Findings {
 public:
  Findings(Builds builds, Store& store);

  Builds builds() const { return builds_; }
  Store& store() const { return store_; }

  // Makes a finding of the fault, or adds it to the one that has its cause.
  const Fault& File(const Fault& fault, const std::string& graph);
  // Makes a finding of the fault as it is, and returns its id.
  std::string FileUnreduced(const Fault& fault);
  // Returns the finding that has counted the hit; null if the fault is gone.
  const Fault* CountHit(const std::string& id, Change change);
  void SaveHits() { store_.AddHits(std::exchange(hits_, {})); }

  // Where this campaign can run the fault's program; null if nowhere.
  const Pipeline* PipelineFor(const Fault& fault) const;
  // Notes whether the fault is still there. With `file`, an entry of a known
  // list that is becomes a finding.
  void Recheck(const std::string& id, bool file = false);

  // Whoever takes something out of these two sends it on.
  Record record;                  // It has the differences.
  std::vector<std::string> news;  // These are the titles of new findings.

 private:
  Path Draft(Fault& fault, const std::string& graph, bool brief);
  Pipelines RightRoutes(const Fault& fault) const;
  bool FailsAsBefore(const Fault& fault, Result& result, Effort effort) const;

  Builds builds_;
  Store& store_;
  Hits hits_;
  std::set<std::string> unproven_;  // They are from before this run.
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_FINDINGS_H_
