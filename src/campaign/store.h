// The findings in a campaign's folder, shared by its jobs through files.
// A finding appears whole, by one rename, or not at all.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_STORE_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_STORE_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/check/checker.h"
#include "src/triage/investigate.h"
#include "src/triage/known.h"

namespace xf {

using Hits = std::map<std::string, int64_t>;  // By fault.

// Creates the folder and keeps other runs out of it. Throws InputError.
FileLock ClaimFolder(const Path& folder);

class Store {
 public:
  Store(Path folder, KnownFaults known);

  // Known faults that still occur, and this campaign's findings.
  const KnownFaults& faults() const { return faults_; }
  // Changes whenever they do.
  int revision() const { return revision_; }
  // Takes in what other jobs have filed.
  void Refresh();

  bool HasFinding(const std::string& id) const;
  // Every finding, as it is on disk. Throws InputError.
  std::vector<Fault> Findings() const;

  // Null if the cause is new.
  const Fault* WithSameCause(const Fault& fault) const;

  struct Filed {
    std::string id;
    bool is_new = false;
  };
  // Adds the trigger to the fault with the same cause, or makes a finding.
  Filed File(const Investigation& investigation, Checker& checker);
  // Makes a finding of a known fault, unless there is one.
  void FileKnown(Fault fault, const std::string& graph, Checker& checker);
  void AddHits(const Hits& hits);

  // What rechecking a known fault showed in this run.
  enum class Status : uint8_t { kPresent, kFixed, kNotApplicable };
  const std::map<std::string, Status>& statuses() const { return statuses_; }
  void SetStatus(const std::string& id, Status status);

  // Forgets the last run's rechecks and drafts, and marks findings known or
  // new by today's list. Only while no job runs.
  void BeginRun();

 private:
  Path FolderOf(const std::string& id) const {
    return folder_ / "findings" / id;
  }
  Path Draft(Fault& fault, const std::string& graph, Checker& checker) const;

  void Announce(const std::string& line);

  Path folder_;
  KnownFaults known_;
  KnownFaults faults_;
  std::map<std::string, Status> statuses_;
  size_t journal_read_ = 0;
  int revision_ = 0;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_STORE_H_
