// Tells a person what checking a file showed, and what to do about it.

#ifndef EXPORTFUZZ_SRC_MODEL_FORMAT_RESULTS_H_
#define EXPORTFUZZ_SRC_MODEL_FORMAT_RESULTS_H_

#include <string>
#include <vector>

#include "src/target/checker.h"

namespace xf {

// Its detail, after the first of its places.
std::string LocatedDetail(const Verdict& verdict);

// How to mend the source; empty if the fault is not the source's to mend.
std::string Advice(const Verdict& verdict);

// A row for each pipeline, then the first difference in full, and the lint's.
std::string FormatResults(const std::vector<Result>& results);

// Returns the text in indented lines.
std::string Paragraph(std::string_view text);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_MODEL_FORMAT_RESULTS_H_
