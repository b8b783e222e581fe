// The files of a finding's folder.

#ifndef EXPORTFUZZ_SRC_REPORT_FINDING_FILES_H_
#define EXPORTFUZZ_SRC_REPORT_FINDING_FILES_H_

#include <string>

#include "src/triage/fault.h"
#include "src/worker/worker.h"

namespace xf {

// The blamed stage's graph, where it has one.
inline constexpr const char* kGraphFile = "graph.txt";

// Writes program.xf, repro.py, report.md, the graph and finding.json into
// `folder`. For a new fault it runs repro.py in a fresh worker, and marks it
// flaky if it passes.
void WriteFinding(const Path& folder, Fault& fault, const std::string& graph,
                  Worker& worker, Seconds timeout);

// Ready to paste into an upstream issue.
std::string MarkdownReport(const Fault& fault, const std::string& repro,
                           const std::string& graph);

// "torch 2.14.1, tvm 0.27.0, python 3.13.1".
std::string DescribeVersions(const Versions& versions);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_REPORT_FINDING_FILES_H_
