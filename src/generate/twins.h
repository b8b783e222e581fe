// Statements that tempt an optimizer: each nearly repeats or undoes an earlier
// one, nearly does nothing, or could nearly be computed in place.

#ifndef EXPORTFUZZ_SRC_GENERATE_TWINS_H_
#define EXPORTFUZZ_SRC_GENERATE_TWINS_H_

#include "src/generate/builder.h"

namespace xf {

// Appends a statement and its twin. It changes nothing if it fails.
bool AppendTwins(Builder& builder);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_TWINS_H_
