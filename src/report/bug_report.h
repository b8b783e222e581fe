// A finding as an issue for the project that it goes to.

#ifndef EXPORTFUZZ_SRC_REPORT_BUG_REPORT_H_
#define EXPORTFUZZ_SRC_REPORT_BUG_REPORT_H_

#include <string>

#include "src/triage/fault.h"

namespace xf {

// Markdown that opens with the cause, under the headings of that project's
// template for bug reports.
std::string BugReport(const Fault& fault, const std::string& repro,
                      const std::string& graph);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_REPORT_BUG_REPORT_H_
