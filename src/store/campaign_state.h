// Holds a campaign's state for the command that has locked its folder:
// the summary, and the record of the current run.

#ifndef EXPORTFUZZ_SRC_STORE_CAMPAIGN_STATE_H_
#define EXPORTFUZZ_SRC_STORE_CAMPAIGN_STATE_H_

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/base/random.h"
#include "src/search/corpus.h"
#include "src/search/options.h"
#include "src/store/finding_folder.h"
#include "src/store/folder_lock.h"
#include "src/store/run_record.h"
#include "src/store/summary.h"

namespace xf {

struct CampaignResult {
  Summary summary;
  std::vector<Fault> findings;
};

// It is called on the finished folder, while that is still locked.
using Reporter = std::function<void(const Path&)>;

class CampaignState {
 public:
  // Throws InputError if the folder is in use, or a later release wrote it.
  explicit CampaignState(Path folder);

  const Path& folder() const { return folder_; }
  Summary& summary() { return summary_; }

  // Returns the source of the run's seeds.
  Random BeginRun(const CampaignOptions& options);
  void Count(const Tally& tally);
  void NoteRecheck(const std::string& id, Rechecked status);
  // Takes in what a shard's or another machine's latest run has to say, apart
  // from its counts and versions. `id_here` gives the ids of its findings here.
  void NoteRun(const Summary& theirs,
               const std::function<std::string(const std::string&)>& id_here);
  // Removes what a run has `settled` in another copy of the folder. Returns
  // whether a finding has gone.
  bool Drop(const std::set<std::string>& settled);
  // Sets the totals to the sum of these.
  void AddUp(const RunRecords& runs);

  // Returns the progress line.
  std::string Status(const CampaignOptions& options, int news) const;

  void Save();
  // Minimises the corpus, saves and reports. If the disk refuses,
  // the result says so in `broken`.
  CampaignResult Close(const Reporter& report);

 private:
  Path SummaryFile() const { return folder_ / "summary.json"; }
  void Survey();
  void SurveyBacklog();
  // The names of the pending differences, and the ids of unreduced findings.
  std::set<std::string> Unsettled() const;

  Path folder_;
  FolderLock lock_;
  Summary summary_;
  std::vector<Fault> findings_;
  Corpus corpus_;
  std::string run_id_;  // It is empty in a merge, which is no run.
  RunRecord run_;
  std::map<std::string, int64_t> earlier_hits_;
  std::set<std::string> inherited_;  // These were unsettled at the start.
  Seconds earlier_time_{0};
  Seconds started_ = Now();
  double own_cpu_ = 0;  // Seconds that have been counted.
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_STORE_CAMPAIGN_STATE_H_
