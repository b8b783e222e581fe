// The reports of a campaign, made from what its folder holds.

#ifndef EXPORTFUZZ_SRC_REPORT_REPORTS_H_
#define EXPORTFUZZ_SRC_REPORT_REPORTS_H_

#include "src/base/files.h"

namespace xf {

inline constexpr const char* kPageFile = "report.html";
inline constexpr const char* kJUnitFile = "junit.xml";
inline constexpr const char* kMarkdownFile = "summary.md";

// Writes those into the folder, each in one step, from its summary.json and
// findings, and brings each finding's report.md up to date. Throws InputError
// if it holds no campaign, and HarnessError if a file cannot be written.
void WriteReports(const Path& campaign_folder);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_REPORT_REPORTS_H_
