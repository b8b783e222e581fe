// The elements of inputs and state, chosen so that a mistake shows.

#ifndef EXPORTFUZZ_SRC_GENERATE_DATA_H_
#define EXPORTFUZZ_SRC_GENERATE_DATA_H_

#include <cstdint>
#include <vector>

#include "src/base/random.h"
#include "src/program/program.h"

namespace xf {

// Returns small values that differ from each other, so that a mix-up of
// positions shows. Four or more include zero, a negative one and halves.
std::vector<double> DrawDistinct(DType dtype, int64_t count, Random& random);

// Puts into each source of a valid program the widest values with which it
// stays valid: those that a conversion through a narrower type would lose. With
// `non_finite`, infinities and NaN are tried first.
void Widen(Program& program, Device device, Random& random,
           bool non_finite = false);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_DATA_H_
