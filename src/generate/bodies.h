// Draws blocks.

#ifndef EXPORTFUZZ_SRC_GENERATE_BODIES_H_
#define EXPORTFUZZ_SRC_GENERATE_BODIES_H_

#include "src/generate/builder.h"

namespace xf {

// One attempt to add a whole block; changes nothing if it fails.
bool AppendBlock(Builder& builder, const Op& opener);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_BODIES_H_
