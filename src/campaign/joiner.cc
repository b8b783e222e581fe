#include "src/campaign/joiner.h"

#include "src/campaign/claim.h"
#include "src/program/text.h"
#include "src/triage/cause.h"

namespace xf {
namespace {

namespace fs = std::filesystem;

bool SameProgram(const Fault& a, const Fault& b) {
  return a.pipeline == b.pipeline && a.kind == b.kind && a.device == b.device &&
         a.signature == b.signature &&
         FormatProgram(a.program) == FormatProgram(b.program);
}

void Combine(Fault& fault, const Fault& other) {
  Absorb(fault, {.affected = other.affected, .triggers = other.triggers});
  fault.known = fault.known || other.known;
  if (fault.description.empty()) fault.description = other.description;
  if (fault.link.empty()) fault.link = other.link;
}

void Rewrite(const Located& finding) {
  const Path file = finding.folder / "finding.json";
  if (const std::string text = FaultJson(finding.fault); text != ReadFile(file))
    WriteFile(file, text);
}

}  // namespace

std::vector<Located> LocateFindings(const Path& folder) {
  std::vector<Located> findings;
  for (Fault& fault : ReadFindings(folder)) {
    Path place = folder / "findings" / fault.id;
    Sighting last = Sighting::Read(place, fault);
    findings.push_back({std::move(fault), std::move(place), std::move(last)});
  }
  return findings;
}

// A finding that is fixed and one that is not are one only if their programs
// are, since then one of the two sightings is out of date.
Located* Joiner::TwinOf(const Located& other) {
  for (Located& own : findings_) {
    if (SameProgram(own.fault, other.fault)) return &own;
  }
  for (Located& own : findings_) {
    if (own.last.fixed == other.last.fixed &&
        (own.fault.id == other.fault.id || SameCause(own.fault, other.fault)))
      return &own;
  }
  return nullptr;
}

const Located& Joiner::Copy(const Located& other) {
  const Path draft = ScratchOf(folder_) / "copy";
  fs::remove_all(draft);
  for (const Path& file : ListFolder(other.folder)) {
    if (fs::is_regular_file(file))
      WriteFile(draft / file.filename(), ReadFile(file));
  }
  Located& copy = findings_.emplace_back(other);
  copy.fault.id = Publish(draft, folder_, other.fault.id);
  copy.folder = folder_ / "findings" / copy.fault.id;
  return copy;
}

Joiner::Joined Joiner::Add(const Located& other, int64_t hits) {
  Located* twin = TwinOf(other);
  if (twin == nullptr)
    return {Copy(other).fault.id, !other.fault.known && !other.last.fixed};
  const bool was_fixed = twin->last.fixed;
  Combine(twin->fault, other.fault);
  twin->fault.hits += hits;
  Rewrite(*twin);
  if (other.last.at > twin->last.at && SameProgram(twin->fault, other.fault)) {
    twin->last = other.last;
    twin->last.Write(twin->folder);
  }
  return {twin->fault.id, was_fixed && !twin->last.fixed && !twin->fault.known};
}

void Joiner::RaiseHits(const std::string& id, int64_t to) {
  for (Located& own : findings_) {
    if (own.fault.id != id || own.fault.hits >= to) continue;
    own.fault.hits = to;
    Rewrite(own);
  }
}

void Joiner::AddCorpusOf(const Path& other) const {
  for (const Path& file : ListFolder(other / "corpus")) {
    const Path place = folder_ / "corpus" / file.filename();
    if (file.extension() == ".xf" && fs::is_regular_file(file) &&
        !fs::exists(place))
      WriteFile(place, ReadFile(file));
  }
}

}  // namespace xf
