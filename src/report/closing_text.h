// A campaign's closing words for a person.

#ifndef EXPORTFUZZ_SRC_REPORT_CLOSING_TEXT_H_
#define EXPORTFUZZ_SRC_REPORT_CLOSING_TEXT_H_

#include <string>
#include <vector>

#include "src/store/summary.h"

namespace xf {

// Sentences on all that the verdict does not cover: what was left unexamined or
// uncompared, and the warnings.
std::vector<std::string> Caveats(const Summary& summary);

// However much was found, it fits on a screen or two.
std::string ClosingText(const Summary& summary,
                        const std::vector<Fault>& findings, const Path& folder);

// Returns those that ran or were skipped, in the order in which they are
// listed.
std::vector<std::string> PipelineNames(const Summary& summary);

// Generated programs and cases of the sweep count alike here.
ProgramCounts CountsOn(const std::string& pipeline, const Summary& summary);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_REPORT_CLOSING_TEXT_H_
