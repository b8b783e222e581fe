// A finding as an issue for the project that it goes to.

#ifndef EXPORTFUZZ_SRC_REPORT_BUG_REPORT_H_
#define EXPORTFUZZ_SRC_REPORT_BUG_REPORT_H_

#include <string>

#include "src/triage/fault.h"

namespace xf {

// These are the texts of the finding's files. Any but the first may be empty.
struct Attachments {
  std::string repro;
  std::string output;  // The script has printed this.
  std::string graph;
  std::string environment;
};

// It has the headings of TVM's bug template if the fault is TVM's, and
// otherwise those of PyTorch's.
std::string BugReport(const Fault& fault, const Attachments& files);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_REPORT_BUG_REPORT_H_
