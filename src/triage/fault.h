// One cause, with its minimal program: a campaign's finding or a known fault.
// Both are stored alike, as a folder with program.xf and finding.json.

#ifndef EXPORTFUZZ_SRC_TRIAGE_FAULT_H_
#define EXPORTFUZZ_SRC_TRIAGE_FAULT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/base/files.h"
#include "src/base/names.h"
#include "src/feature/trigger.h"
#include "src/oracle/pipeline.h"
#include "src/oracle/regression.h"
#include "src/oracle/step.h"
#include "src/oracle/verdict.h"
#include "src/target/target.h"

namespace xf {

inline constexpr int kFindingFormat = 1;

// What a fault's program did on the baseline.
struct OnBaseline {
  Versions versions;
  std::string verdict;  // It is worded as in a regression case.
  bool regression = false;
};

// What an entry of a known list is. A limit is one that the target
// documents, and a lint is a check of our own.
enum class Label : uint8_t { kFault, kLimit, kLint };
inline constexpr auto kLabelName = NamesOf<Label>("fault", "limit", "lint");

// Another way in which a fault has shown.
struct Symptom {
  std::string id;  // Its finding would have had this id, or did.
  Kind kind = Kind::kNone;
  std::string signature;
  std::string title;
  std::string cause;
};

struct Fault {
  std::string id;  // Its folder's name.
  Program program;
  Device device = Device::kCpu;
  const Pipeline* pipeline = nullptr;  // The earliest that shows it.
  Kind kind = Kind::kNone;
  std::string title;
  std::string detail;       // Expected against actual, or the error.
  std::string description;  // A known fault's cause, in words.
  std::string link;         // It leads to an upstream report.
  std::string workaround;
  std::vector<std::string> models;  // These real models meet it.
  // For the versions of each environment that `bisect` has tried, its answer.
  std::map<std::string, std::string> releases;

  std::string stage;  // The blamed one.
  std::string node;   // The first graph node that is wrong, if known.
  std::string site;  // The code that handles that node, and what it gets wrong.
  std::string signature;  // Failures and lints have one; see Verdict.
  Step step;
  std::string cause;  // It is equal for faults with one cause; see CauseOf.
  std::vector<Symptom> symptoms;
  Pipelines affected;  // Where it has been seen.
  Pipelines right_on;  // Its program is right on these.
  std::vector<Trigger> triggers;

  Versions versions;
  int64_t hits = 0;
  bool known = false;
  bool minimal = true;  // It is false until its reduction has ended.
  bool flaky = false;   // It did not repeat alone, in a fresh worker.

  // It is unset if no baseline was asked.
  std::optional<OnBaseline> baseline;
  // The fault whose program this is, if that now fails in another way.
  std::string changed_from;
  Label label = Label::kFault;
  bool shipped = false;  // It is an entry of the built-in list. Never stored.

  // Takes over what a known list says of it.
  void CopyNotes(const Fault& entry);

  // It is confirmed and published, and its investigation is still to be done.
  bool IsUnreduced() const { return triggers.empty() && !flaky && !minimal; }
  bool IsRegression() const { return baseline && baseline->regression; }
  Change change() const {
    if (!baseline) return Change::kUnknown;
    return baseline->regression ? Change::kRegression : Change::kNone;
  }
};

// The site of every write that an importer does not carry to an older tensor.
inline constexpr std::string_view kLostWrite =
    "any in-place converter, aliases";

// Throws InputError that names the file.
Fault ReadFault(const Path& folder);

// The same, but empty if the folder has gone, as that of an unreduced finding
// does while a campaign runs.
std::optional<Fault> ReadFinding(const Path& folder);

// Every finding of the campaign in `folder`. Throws InputError.
std::vector<Fault> ReadFindings(const Path& folder);

// The text of finding.json.
std::string FaultJson(const Fault& fault);
inline void WriteFault(const Path& folder, const Fault& fault) {
  WriteFile(folder / "finding.json", FaultJson(fault));
}

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_FAULT_H_
