// A recipe draws what people usually pass. This reaches the other classes that
// an op may take, and leaves it to the machine to reject those that it does
// not.

#ifndef EXPORTFUZZ_SRC_GENERATE_VARIATION_H_
#define EXPORTFUZZ_SRC_GENERATE_VARIATION_H_

#include "src/generate/draft.h"

namespace xf {

// Returns a value like `usual` but for its class: another kind or sign of
// number, a symbolic size, a tensor of another rank or dtype or with no
// elements, or a list of another length.
Value OfAnotherClass(const Draft& d, Value usual);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_VARIATION_H_
