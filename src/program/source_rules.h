// Which combinations of options a source may have.

#ifndef EXPORTFUZZ_SRC_PROGRAM_SOURCE_RULES_H_
#define EXPORTFUZZ_SRC_PROGRAM_SOURCE_RULES_H_

#include <optional>
#include <string>

#include "src/program/program.h"

namespace xf {

// What is wrong with `source` as the next source of `program`, if anything.
std::optional<std::string> SourceProblem(const Program& program,
                                         const Source& source);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_SOURCE_RULES_H_
