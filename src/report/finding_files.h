// The files of a finding's folder.

#ifndef EXPORTFUZZ_SRC_REPORT_FINDING_FILES_H_
#define EXPORTFUZZ_SRC_REPORT_FINDING_FILES_H_

#include <string>

#include "src/target/checker.h"
#include "src/triage/fault.h"

namespace xf {

// The blamed stage's graph, where it has one.
inline constexpr const char* kGraphFile = "graph.txt";
// What repro.py printed, and where it ran.
inline constexpr const char* kOutputFile = "output.txt";
inline constexpr const char* kEnvironmentFile = "environment.txt";

// Writes repro.py, which opens with the title, and the files that it loads.
void WriteScript(const Path& folder, const std::string& title,
                 const std::string& script, const Pipeline& pipeline,
                 Checker& checker);

// Writes program.xf, repro.py and the graph into `folder`. Returns the script.
Path WriteEvidence(const Path& folder, const Fault& fault,
                   const std::string& graph, Checker& checker, bool brief);

// Writes report.md from the files that are there, unless it is up to date.
void WriteBugReport(const Path& folder, const Fault& fault);

// A sentence with the versions of both builds; empty if the fault has been held
// against no baseline.
std::string DescribeBaseline(const Fault& fault);

// " (flaky, seen 3 times)", or nothing if it repeats.
std::string FlakyNote(const Fault& fault);

// "torch 2.14.1, tvm 0.27.0, python 3.13.1".
std::string DescribeVersions(const Versions& versions);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_REPORT_FINDING_FILES_H_
