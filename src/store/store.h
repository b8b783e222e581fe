// The findings in a campaign's folder, shared by its jobs through files.
// A finding appears whole, by one rename, or not at all.

#ifndef EXPORTFUZZ_SRC_STORE_STORE_H_
#define EXPORTFUZZ_SRC_STORE_STORE_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/store/finding_folder.h"
#include "src/triage/known.h"

namespace xf {

class Store {
 public:
  Store(Path folder, KnownFaults known);

  const Path& folder() const { return folder_; }
  // The known faults and this campaign's findings that still occur.
  const KnownFaults& faults() const { return faults_; }
  // The known faults, as their lists have them.
  const KnownFaults& listed() const { return known_; }
  // Takes in what other jobs have filed.
  void Refresh();

  bool HasFinding(const std::string& id) const;
  // Looks among faults() and the findings that have stopped occurring, and
  // returns null if it is in neither.
  const Fault* Find(const std::string& id) const;

  // A list may have several entries for one cause, and they share one finding.
  // Returns null if that has not been made.
  const Fault* FindingFor(const Fault& fault) const;

  // The fault of which this one is a duplicate; null if it is news.
  const Fault* TwinOf(const Fault& fault) const;

  // The findings that no longer occur.
  const std::map<std::string, Fault>& dormant() const { return dormant_; }
  Path FolderOf(const std::string& id) const {
    return folder_ / "findings" / id;
  }

  // Returns an empty folder, in which this job can write a finding's files.
  Path NewDraft() const;
  // Makes a finding of the draft and the fault, unless another job has just
  // made one of its cause, which `hit` then joins. Returns the finding's id.
  std::string Add(const Path& draft, const Fault& fault, const Fault& hit);
  // Adds the hit's triggers and symptoms to a finding.
  void Join(const std::string& id, const Fault& hit);
  // Other jobs are not told of an unreduced finding, since it lasts only until
  // Withdraw.
  std::string AddUnreduced(const Path& draft, Fault fault);
  void Withdraw(const std::string& id);
  void AddHits(const Hits& hits);

  // The ids to recheck in this run, the most urgent first.
  struct Due {
    // The verdict rests on these, so they run however short the time is.
    std::vector<std::string> regressions;
    // Findings last run on other versions, or to be held against a baseline.
    std::vector<std::string> at_once;
    std::vector<std::string> later;  // Other findings, then known faults.
  };
  Due DueForRecheck(const Versions& versions, bool has_baseline) const;

  // What rechecking each fault has shown in this run.
  const std::map<std::string, Rechecked>& statuses() const { return statuses_; }
  // A finding keeps `baseline`, if that is set, in place of what it had.
  void SetStatus(const std::string& id, Rechecked status,
                 const Versions& versions,
                 const std::optional<OnBaseline>& baseline = std::nullopt);

  // Forgets the last run's rechecks and drafts, and marks findings known or
  // new by today's list. Only while no job runs.
  void BeginRun();

 private:
  void Load(Fault finding);
  FileLock Lock() const;

  // These require the lock.
  void JoinLocked(const std::string& id, const Fault& hit);
  void Announce(const std::string& line);
  void AnnounceStrays();

  Path folder_;
  KnownFaults known_;
  KnownFaults faults_;
  std::map<std::string, Fault> dormant_;
  std::map<std::string, Rechecked> statuses_;
  size_t journal_read_ = 0;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_STORE_STORE_H_
