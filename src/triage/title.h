// Says what a fault is in the words of an issue's title, and whose it is.

#ifndef EXPORTFUZZ_SRC_TRIAGE_TITLE_H_
#define EXPORTFUZZ_SRC_TRIAGE_TITLE_H_

#include <string>

#include "src/triage/fault.h"

namespace xf {

// Names the component, what it gets wrong, the call, and the blamed function.
// Code stands in backquotes.
std::string TitleOf(const Fault& fault);

// Returns where the first wrong step lies: "PyTorch", "TVM", "ExecuTorch",
// "ONNX", or the name of a user's pipeline.
std::string ProjectOf(const Fault& fault);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_TITLE_H_
