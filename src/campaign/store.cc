#include "src/campaign/store.h"

#include <algorithm>
#include <tuple>

#include "src/base/text.h"
#include "src/campaign/claim.h"
#include "src/campaign/finding_folder.h"
#include "src/report/finding_files.h"
#include "src/triage/cause.h"

namespace xf {
namespace {

namespace fs = std::filesystem;

constexpr auto kStatusName =
    NamesOf<Store::Status>("present", "fixed", "not-applicable");

// It has a line for each change that other jobs must see: a word, a space and a
// fault's id.
Path JournalOf(const Path& folder) { return ScratchOf(folder) / "journal"; }

// The earlier one's id may have been given a suffix.
bool IsTwin(const Fault& earlier, const Fault& fault) {
  return earlier.id.starts_with(fault.id) || SameCause(earlier, fault);
}

}  // namespace

Store::Store(Path folder, KnownFaults known)
    : folder_(std::move(folder)), known_(std::move(known)), faults_(known_) {
  for (Fault& finding : ReadFindings(folder_)) Load(std::move(finding));
}

void Store::Load(Fault finding) {
  const std::string id = finding.id;
  if (Sighting::Read(FolderOf(id), finding).fixed) {
    faults_.Remove(id);
    dormant_.insert_or_assign(id, std::move(finding));
  } else {
    dormant_.erase(id);
    faults_.Put(std::move(finding));
  }
}

bool Store::HasFinding(const std::string& id) const {
  return fs::exists(FolderOf(id));
}

const Fault* Store::Find(const std::string& id) const {
  for (const auto* faults : {&faults_.faults(), &dormant_}) {
    if (const auto found = faults->find(id); found != faults->end())
      return &found->second;
  }
  return nullptr;
}

void Store::BeginRun() {
  WriteFile(JournalOf(folder_), "");
  for (Fault& finding : ReadFindings(folder_)) {
    const bool known =
        std::ranges::any_of(known_.faults(), [&](const auto& entry) {
          return entry.first == finding.id || SameCause(entry.second, finding);
        });
    if (std::exchange(finding.known, known) == known) continue;
    WriteFile(FolderOf(finding.id) / "finding.json", FaultJson(finding));
    Load(std::move(finding));
  }
}

Store::Due Store::DueForRecheck(const Versions& versions) const {
  // A source tree can be mended and keep its version, so every finding has its
  // turn: first those that fail the run, and those that have waited longest.
  std::vector<std::tuple<bool, bool, double, std::string, bool>> queue;
  for (const Fault& finding : ReadFindings(folder_)) {
    const Sighting last = Sighting::Read(FolderOf(finding.id), finding);
    const bool stale = !last.WasOn(versions);
    // That a flaky program passes on the same versions shows nothing.
    if (Find(finding.id) != nullptr && (stale || !finding.flaky))
      queue.emplace_back(last.fixed, finding.known, last.at, finding.id, stale);
  }
  std::ranges::sort(queue);
  Due due;
  for (const auto& [fixed, known, at, id, stale] : queue)
    (stale ? due.at_once : due.later).push_back(id);
  for (const auto& [id, fault] : faults_.faults()) {
    if (!HasFinding(id)) due.later.push_back(id);
  }
  return due;
}

void Store::Refresh() {
  const Path journal = JournalOf(folder_);
  if (fs::file_size(journal) == journal_read_) return;
  const std::string text = ReadFile(journal);
  for (const std::string& line : Split(text.substr(journal_read_), '\n')) {
    const std::string id = line.substr(line.find(' ') + 1);
    const std::optional<Status> status =
        kStatusName.Find(line.substr(0, line.find(' ')));
    if (status) statuses_[id] = *status;
    if (status.value_or(Status::kPresent) != Status::kPresent) {
      if (HasFinding(id) && !dormant_.contains(id))
        dormant_.emplace(id, ReadFault(FolderOf(id)));
      faults_.Remove(id);
    } else if (!status || dormant_.contains(id)) {
      dormant_.erase(id);
      faults_.Put(ReadFault(FolderOf(id)));
    }
  }
  journal_read_ = text.size();
  ++revision_;
}

FileLock Store::Lock() const { return FileLock(ScratchOf(folder_) / "lock"); }

void Store::Announce(const std::string& line) {
  const Path journal = JournalOf(folder_);
  WriteFile(journal, ReadFile(journal) + line + "\n");
  Refresh();
}

// A job can be killed between making a finding and announcing it.
void Store::AnnounceStrays() {
  Refresh();
  for (const Path& entry : ListFolder(folder_ / "findings")) {
    if (Find(entry.filename()) == nullptr && fs::is_directory(entry))
      Announce("changed " + entry.filename().string());
  }
}

void Store::SetStatus(const std::string& id, Status status,
                      const Versions& versions) {
  const FileLock lock = Lock();
  if (status != Status::kNotApplicable && HasFinding(id))
    Sighting::JustNow(status == Status::kFixed, versions).Write(FolderOf(id));
  Announce(std::string(kStatusName(status)) + " " + id);
}

Path Store::Draft(Fault& fault, const std::string& graph,
                  Checker& checker) const {
  const Path draft = ScratchOf(folder_) / ("draft-" + std::to_string(getpid()));
  fs::remove_all(draft);
  WriteFinding(draft, fault, graph, checker.worker(),
               checker.Timeout({fault.pipeline}, fault.kind == Kind::kHang
                                                     ? Effort::kHasty
                                                     : Effort::kNormal));
  Sighting::JustNow(/*fixed=*/false, fault.versions).Write(draft);
  return draft;
}

const Fault* Store::WithSameCause(const Fault& fault) const {
  // A cause may be both on a known list and, under another id, a finding.
  const Fault* listed = nullptr;
  for (const auto& [id, other] : faults_.faults()) {
    if (!IsTwin(other, fault)) continue;
    if (HasFinding(id)) return &other;
    if (listed == nullptr) listed = &other;
  }
  return listed;
}

// A finding comes back only if its own program fails, or its repro.py would
// show nothing.
bool Store::Revive(const Fault& fault, Checker& checker) {
  const auto back = std::ranges::find_if(dormant_, [&](const auto& entry) {
    const Fault& old = entry.second;
    return IsTwin(old, fault) &&
           SameSymptom(old.kind, old.signature,
                       checker.CheckOne(old.program, *fault.pipeline).verdict);
  });
  if (back == dormant_.end()) return false;
  SetStatus(std::string(back->first), Status::kPresent, checker.versions());
  return true;
}

void Store::FileKnown(Fault fault, const std::string& graph, Checker& checker) {
  if (HasFinding(fault.id)) return;
  const Path draft = Draft(fault, graph, checker);
  const FileLock lock = Lock();
  if (!HasFinding(fault.id)) Publish(draft, folder_, fault.id);
}

Store::Filed Store::File(const Investigation& investigation, Checker& checker) {
  const Fault& fault = investigation.fault;
  Refresh();
  const Fault* twin = WithSameCause(fault);
  const bool revived =
      (twin == nullptr || !HasFinding(twin->id)) && Revive(fault, checker);
  if (revived) twin = WithSameCause(fault);
  // Writing takes a while, so it happens outside the lock, and the question is
  // asked again inside.
  Path draft;
  Fault written = fault;
  if (twin != nullptr && !HasFinding(twin->id)) {
    written.id = twin->id;
    written.known = true;
    written.description = twin->description;
    written.link = twin->link;
    Absorb(written, *twin);
  }
  if (twin == nullptr || written.known)
    draft = Draft(written, investigation.graph, checker);
  {
    const FileLock lock = Lock();
    AnnounceStrays();
    if (const Fault* same = WithSameCause(fault);
        same != nullptr && HasFinding(same->id)) {
      const std::string id = same->id;
      Fault joined = ReadFault(FolderOf(id));
      Absorb(joined, fault);
      WriteFile(FolderOf(id) / "finding.json", FaultJson(joined));
      Announce("changed " + id);
      return {id, revived && !joined.known};
    }
    if (!draft.empty()) {
      const std::string id = Publish(draft, folder_, written.id);
      Announce("changed " + id);
      return {id, !written.known};
    }
  }
  // Another job has just found the twin to be fixed.
  return File(investigation, checker);
}

void Store::AddHits(const Hits& hits) {
  const FileLock lock = Lock();
  for (const auto& [id, count] : hits) {
    if (!HasFinding(id)) continue;
    Fault fault = ReadFault(FolderOf(id));
    fault.hits += count;
    WriteFile(FolderOf(id) / "finding.json", FaultJson(fault));
  }
}

}  // namespace xf
