#include "src/store/finding_merger.h"

#include "src/store/folder_lock.h"

namespace xf {
namespace {

namespace fs = std::filesystem;

void Combine(Fault& fault, const Fault& other) {
  const int64_t hits = fault.hits;
  Absorb(fault, other);
  fault.hits = hits;
  // The built-in list may be all that made an old fault known.
  fault.known = fault.known || (other.known && CanMerge(other, fault.change()));
  if (fault.description.empty()) fault.description = other.description;
  if (fault.link.empty()) fault.link = other.link;
}

void Rewrite(const Located& finding) {
  if (FaultJson(finding.fault) != ReadFile(finding.folder / "finding.json"))
    WriteFault(finding.folder, finding.fault);
}

}  // namespace

std::vector<Located> LocateFindings(const Path& folder) {
  std::vector<Located> findings;
  for (Fault& fault : ReadFindings(folder)) {
    Path place = folder / "findings" / fault.id;
    LastSeen last = LastSeen::Read(place, fault);
    findings.push_back({std::move(fault), std::move(place), std::move(last)});
  }
  return findings;
}

FindingMerger::FindingMerger(Path folder) : folder_(std::move(folder)) {
  for (Located& finding : LocateFindings(folder_))
    comparable_.emplace_back(findings_.emplace_back(std::move(finding)).fault);
}

// A finding that is fixed and one that is not are one only if their programs
// are, since then one of the two records is out of date.
std::optional<size_t> FindingMerger::TwinOf(const Located& other) const {
  const Comparable theirs(other.fault);
  for (size_t i = 0; i < findings_.size(); ++i) {
    if (SameProgram(comparable_[i], theirs) &&
        SameEntry(findings_[i].fault, other.fault))
      return i;
  }
  for (size_t i = 0; i < findings_.size(); ++i) {
    if (findings_[i].last.fixed == other.last.fixed &&
        IsDuplicate(comparable_[i], theirs))
      return i;
  }
  return std::nullopt;
}

const Located& FindingMerger::Copy(const Located& other) {
  const Path draft = ScratchOf(folder_) / "copy";
  fs::remove_all(draft);
  for (const Path& file : ListFolder(other.folder)) {
    if (fs::is_regular_file(file))
      WriteFile(draft / file.filename(), ReadFile(file));
  }
  Located& copy = findings_.emplace_back(other);
  copy.fault.id = Publish(draft, folder_, other.fault.id);
  copy.folder = folder_ / "findings" / copy.fault.id;
  comparable_.emplace_back(copy.fault);
  return copy;
}

FindingMerger::Joined FindingMerger::Add(const Located& other, int64_t hits) {
  const std::optional<size_t> index = TwinOf(other);
  if (!index)
    return {Copy(other).fault.id, !other.fault.known && !other.last.fixed};
  Located* const twin = &findings_[*index];
  const bool was_fixed = twin->last.fixed;
  const bool same_program = SameProgram(twin->fault, other.fault);
  Combine(twin->fault, other.fault);
  twin->fault.hits += hits;
  if (other.last.at > twin->last.at && same_program) {
    twin->last = other.last;
    twin->last.Write(twin->folder);
    // Whether it is known depends on whether it is a regression.
    if (other.fault.baseline) {
      twin->fault.baseline = other.fault.baseline;
      twin->fault.known = other.fault.known;
    }
  }
  comparable_[*index] = twin->fault;
  Rewrite(*twin);
  return {twin->fault.id, was_fixed && !twin->last.fixed && !twin->fault.known};
}

void FindingMerger::RaiseHits(const std::map<std::string, int64_t>& hits) {
  for (Located& own : findings_) {
    const auto least = hits.find(own.fault.id);
    if (least == hits.end() || own.fault.hits >= least->second) continue;
    own.fault.hits = least->second;
    Rewrite(own);
  }
}

void FindingMerger::AddCorpusOf(const Path& other) const {
  for (const Path& file : ListFolder(other / "corpus")) {
    const Path place = folder_ / "corpus" / file.filename();
    if (file.extension() == ".xf" && fs::is_regular_file(file) &&
        !fs::exists(place))
      WriteFile(place, ReadFile(file));
  }
}

}  // namespace xf
