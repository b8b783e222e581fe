#include "src/campaign/store.h"

#include <algorithm>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/report/finding_files.h"
#include "src/triage/cause.h"

namespace xf {
namespace {

namespace fs = std::filesystem;

// Scratch space of the current run. Its journal has a line for each change that
// other jobs must see: a word, a space and a fault's id.
constexpr const char* kScratch = ".run";
constexpr auto kStatusName =
    NamesOf<Store::Status>("present", "fixed", "not-applicable");

}  // namespace

FileLock ClaimFolder(const Path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError(folder.string() + ": " + error.message());
  std::optional<FileLock> lock = FileLock::Try(folder / ".lock");
  if (!lock)
    throw InputError(folder.string() +
                     ": another campaign is running in this folder");
  return *std::move(lock);
}

Store::Store(Path folder, KnownFaults known)
    : folder_(std::move(folder)), known_(std::move(known)), faults_(known_) {
  for (Fault& finding : Findings()) faults_.Put(std::move(finding));
}

bool Store::HasFinding(const std::string& id) const {
  return fs::exists(FolderOf(id));
}

std::vector<Fault> Store::Findings() const {
  std::vector<Fault> findings;
  for (const Path& entry : ListFolder(folder_ / "findings")) {
    if (fs::is_directory(entry)) findings.push_back(ReadFault(entry));
  }
  return findings;
}

void Store::BeginRun() {
  fs::remove_all(folder_ / kScratch);
  WriteFile(folder_ / kScratch / "journal", "");
  fs::create_directories(folder_ / "findings");
  for (Fault& finding : Findings()) {
    const bool known =
        std::ranges::any_of(known_.faults(), [&](const auto& entry) {
          return entry.first == finding.id || SameCause(entry.second, finding);
        });
    if (std::exchange(finding.known, known) == known) continue;
    WriteFile(FolderOf(finding.id) / "finding.json", FaultJson(finding));
    faults_.Put(std::move(finding));
  }
}

void Store::Refresh() {
  const Path journal = folder_ / kScratch / "journal";
  if (fs::file_size(journal) == journal_read_) return;
  const std::string text = ReadFile(journal);
  for (const std::string& line : Split(text.substr(journal_read_), '\n')) {
    const std::string id = line.substr(line.find(' ') + 1);
    const std::optional<Status> status =
        kStatusName.Find(line.substr(0, line.find(' ')));
    if (!status) {
      faults_.Put(ReadFault(FolderOf(id)));
      continue;
    }
    statuses_[id] = *status;
    if (status != Status::kPresent) faults_.Remove(id);
  }
  journal_read_ = text.size();
  ++revision_;
}

// Requires the lock.
void Store::Announce(const std::string& line) {
  const Path journal = folder_ / kScratch / "journal";
  WriteFile(journal, ReadFile(journal) + line + "\n");
  Refresh();
}

void Store::SetStatus(const std::string& id, Status status) {
  const FileLock lock(folder_ / kScratch / "lock");
  Announce(std::string(kStatusName(status)) + " " + id);
}

Path Store::Draft(Fault& fault, const std::string& graph,
                  Checker& checker) const {
  const Path draft = folder_ / kScratch / ("draft-" + std::to_string(getpid()));
  fs::remove_all(draft);
  WriteFinding(draft, fault, graph, checker.worker(),
               checker.Timeout({fault.pipeline}, fault.kind == Kind::kHang
                                                     ? Effort::kHasty
                                                     : Effort::kNormal));
  return draft;
}

const Fault* Store::WithSameCause(const Fault& fault) const {
  for (const auto& [id, other] : faults_.faults()) {
    if (id == fault.id || SameCause(other, fault)) return &other;
  }
  return nullptr;
}

void Store::FileKnown(Fault fault, const std::string& graph, Checker& checker) {
  if (HasFinding(fault.id)) return;
  const Path draft = Draft(fault, graph, checker);
  const FileLock lock(folder_ / kScratch / "lock");
  if (!HasFinding(fault.id)) fs::rename(draft, FolderOf(fault.id));
}

Store::Filed Store::File(const Investigation& investigation, Checker& checker) {
  const Fault& fault = investigation.fault;
  Refresh();
  // Writing takes a while, so it happens outside the lock, and the question is
  // asked again inside.
  Path draft;
  Fault written = fault;
  const Fault* twin = WithSameCause(fault);
  if (twin != nullptr && !HasFinding(twin->id)) {
    written.id = twin->id;
    written.known = true;
    written.description = twin->description;
    written.link = twin->link;
    Absorb(written, *twin);
  }
  if (twin == nullptr || written.known)
    draft = Draft(written, investigation.graph, checker);
  const FileLock lock(folder_ / kScratch / "lock");
  Refresh();
  const Fault* same = WithSameCause(fault);
  const std::string id =
      same != nullptr && HasFinding(same->id) ? same->id : written.id;
  const bool is_new = !HasFinding(id);
  if (is_new) {
    fs::rename(draft, FolderOf(id));
  } else {
    Fault joined = ReadFault(FolderOf(id));
    Absorb(joined, fault);
    WriteFile(FolderOf(id) / "finding.json", FaultJson(joined));
  }
  Announce("changed " + id);
  return {id, is_new && !written.known};
}

void Store::AddHits(const Hits& hits) {
  const FileLock lock(folder_ / kScratch / "lock");
  for (const auto& [id, count] : hits) {
    if (!HasFinding(id)) continue;
    Fault fault = ReadFault(FolderOf(id));
    fault.hits += count;
    WriteFile(FolderOf(id) / "finding.json", FaultJson(fault));
  }
}

}  // namespace xf
