#include "src/store/store.h"

#include <algorithm>
#include <tuple>

#include "src/base/text.h"
#include "src/store/finding_folder.h"
#include "src/store/folder_lock.h"
#include "src/triage/identity.h"

namespace xf {
namespace {

namespace fs = std::filesystem;

constexpr auto kStatusName =
    NamesOf<Rechecked>("present", "fixed", "different", "not-applicable");

// It has a line for each change that other jobs must see: a word, a space and a
// fault's id.
Path JournalOf(const Path& folder) { return ScratchOf(folder) / "journal"; }

void Finish(const Path& draft, const Fault& fault) {
  WriteFault(draft, fault);
  LastSeen::JustNow(/*fixed=*/false, fault.versions).Write(draft);
}

}  // namespace

Store::Store(Path folder, KnownFaults known)
    : folder_(std::move(folder)), known_(std::move(known)), faults_(known_) {
  for (Fault& finding : ReadFindings(folder_)) Load(std::move(finding));
}

void Store::Load(Fault finding) {
  const std::string id = finding.id;
  if (LastSeen::Read(FolderOf(id), finding).fixed) {
    faults_.Remove(id);
    dormant_.insert_or_assign(id, std::move(finding));
  } else {
    dormant_.erase(id);
    faults_.Put(finding);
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
    const bool known = known_.Excuses(finding);
    if (std::exchange(finding.known, known) == known) continue;
    WriteFault(FolderOf(finding.id), finding);
    Load(std::move(finding));
  }
}

Store::Due Store::DueForRecheck(const Versions& versions,
                                bool has_baseline) const {
  // A source tree can be mended and keep its version, so every finding has its
  // turn: first those that fail the run, and those that have waited longest.
  Due due;
  std::vector<
      std::tuple<bool, bool, double, std::string, std::vector<std::string>*>>
      queue;
  for (const Fault& finding : ReadFindings(folder_)) {
    const LastSeen last = LastSeen::Read(FolderOf(finding.id), finding);
    // Two baselines may have the same versions, and only one the fault.
    const bool is_unjudged = has_baseline && !finding.known && !last.fixed;
    const bool stale = !SameVersions(last.versions, versions);
    // That a flaky program passes on the same versions shows nothing.
    if (Find(finding.id) == nullptr || (finding.flaky && !stale)) continue;
    queue.emplace_back(last.fixed, finding.known, last.at, finding.id,
                       finding.IsRegression() && !finding.known
                           ? &due.regressions
                       : stale || is_unjudged ? &due.at_once
                                              : &due.later);
  }
  std::ranges::sort(queue);
  for (const auto& [fixed, known, at, id, list] : queue) list->push_back(id);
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
    const std::optional<Rechecked> status =
        kStatusName.Find(line.substr(0, line.find(' ')));
    if (status) statuses_[id] = *status;
    if (status.value_or(Rechecked::kPresent) != Rechecked::kPresent) {
      if (auto finding = ReadFinding(FolderOf(id)))
        dormant_.try_emplace(id, *std::move(finding));
      faults_.Remove(id);
    } else if (!status || dormant_.contains(id)) {
      dormant_.erase(id);
      faults_.Remove(id);
      if (auto finding = ReadFinding(FolderOf(id))) faults_.Put(*finding);
    }
  }
  journal_read_ = text.size();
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
    if (Find(entry.filename()) == nullptr && fs::is_directory(entry) &&
        !entry.string().ends_with(kUnreducedSuffix))
      Announce("changed " + entry.filename().string());
  }
}

void Store::SetStatus(const std::string& id, Rechecked status,
                      const Versions& versions,
                      const std::optional<OnBaseline>& baseline) {
  const FileLock lock = Lock();
  if (status != Rechecked::kNotApplicable && HasFinding(id)) {
    LastSeen::JustNow(status == Rechecked::kFixed, versions)
        .Write(FolderOf(id));
    if (baseline) {
      Fault finding = ReadFault(FolderOf(id));
      finding.baseline = baseline;
      if (status == Rechecked::kPresent) finding.versions = versions;
      finding.known = known_.Excuses(finding);
      WriteFault(FolderOf(id), finding);
      Announce("changed " + id);
    }
  }
  Announce(std::string(kStatusName(status)) + " " + id);
}

const Fault* Store::FindingFor(const Fault& fault) const {
  if (HasFinding(fault.id)) return Find(fault.id);
  for (const auto& [id, other] : faults_.faults()) {
    if (other.known && other.cause == fault.cause && HasFinding(id))
      return &other;
  }
  return nullptr;
}

const Fault* Store::TwinOf(const Fault& fault) const {
  // A cause may be both on a known list and, under another id, a finding.
  const Fault* listed = nullptr;
  const Comparable hit(fault);
  for (const auto& [id, other] : faults_.faults()) {
    // The triggers that a known fault has gained here prove nothing of others.
    const bool is_listed = other.known && known_.faults().contains(id);
    if (!IsDuplicate(other, hit) ||
        (is_listed && !SameProgram(other, hit) && !other.IsRegression() &&
         !IsDuplicate(known_.faults().at(id), hit)))
      continue;
    if (const Fault* finding = FindingFor(other)) return finding;
    if (listed == nullptr) listed = &other;
  }
  return listed;
}

Path Store::NewDraft() const {
  Path draft = ScratchOf(folder_) / ("draft-" + std::to_string(getpid()));
  fs::remove_all(draft);
  return draft;
}

void Store::JoinLocked(const std::string& id, const Fault& hit) {
  Fault joined = ReadFault(FolderOf(id));
  Absorb(joined, hit);
  WriteFault(FolderOf(id), joined);
  Announce("changed " + id);
}

void Store::Join(const std::string& id, const Fault& hit) {
  const FileLock lock = Lock();
  JoinLocked(id, hit);
}

std::string Store::Add(const Path& draft, const Fault& fault,
                       const Fault& hit) {
  Finish(draft, fault);
  const FileLock lock = Lock();
  AnnounceStrays();
  const Fault* twin = TwinOf(hit);
  const bool joins = twin != nullptr && HasFinding(twin->id);
  std::string id = joins ? twin->id : Publish(draft, folder_, fault.id);
  joins ? JoinLocked(id, hit) : Announce("changed " + id);
  return id;
}

std::string Store::AddUnreduced(const Path& draft, Fault fault) {
  fault.id += kUnreducedSuffix;
  Finish(draft, fault);
  const FileLock lock = Lock();
  if (!HasFinding(fault.id)) return Publish(draft, folder_, fault.id);
  Republish(draft, FolderOf(fault.id));
  return fault.id;
}

void Store::Withdraw(const std::string& id) {
  const FileLock lock = Lock();
  xf::Withdraw(folder_, id);
  if (Find(id) != nullptr) Announce("changed " + id);
}

void Store::AddHits(const Hits& hits) {
  const FileLock lock = Lock();
  for (const auto& [id, count] : hits) {
    if (!HasFinding(id)) continue;
    Fault fault = ReadFault(FolderOf(id));
    fault.hits += count;
    WriteFault(FolderOf(id), fault);
  }
}

}  // namespace xf
