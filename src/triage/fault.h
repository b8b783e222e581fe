// One cause, with its minimal program: a campaign's finding or a known fault.
// Both are stored alike, as a folder with program.xf and finding.json.

#ifndef EXPORTFUZZ_SRC_TRIAGE_FAULT_H_
#define EXPORTFUZZ_SRC_TRIAGE_FAULT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "src/base/files.h"
#include "src/oracle/pipeline.h"
#include "src/oracle/verdict.h"
#include "src/triage/trigger.h"
#include "src/worker/target.h"

namespace xf {

inline constexpr int kFindingFormat = 1;

struct Fault {
  std::string id;  // Its folder's name.
  Program program;
  Device device = Device::kCpu;
  const Pipeline* pipeline = nullptr;  // The earliest that shows it.
  Kind kind = Kind::kNone;
  std::string title;
  std::string detail;       // Expected against actual, or the error.
  std::string description;  // A known fault's cause, in words.
  std::string link;         // To an upstream report.

  std::string stage;  // The blamed one.
  std::string node;   // The first graph node that is wrong, if known.
  std::string site;  // The code that handles that node, and what it gets wrong.
  std::string signature;  // Of a failure or a lint; see Verdict.
  Pipelines affected;     // Where it has been seen.
  std::vector<Trigger> triggers;

  Versions versions;
  int64_t hits = 0;
  bool known = false;
  bool minimal = true;  // False if time ran out while it was being reduced.
  bool flaky = false;   // It did not repeat alone, in a fresh worker.
};

// Throws InputError that names the file.
Fault ReadFault(const Path& folder);

// The text of finding.json.
std::string FaultJson(const Fault& fault);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_FAULT_H_
