// Makes a large program of a small one. Its data repeats, so its text stays
// short.

#ifndef EXPORTFUZZ_SRC_GENERATE_ENLARGE_H_
#define EXPORTFUZZ_SRC_GENERATE_ENLARGE_H_

#include <optional>

#include "src/base/random.h"
#include "src/program/program.h"

namespace xf {

// One or two of the program's sizes grow wherever they stand, to near a power
// of two: vector widths, tiles and thresholds for threads lie there. Returns
// nothing if the program cannot grow. What it returns may still be invalid.
std::optional<Program> Enlarge(const Program& program, Device device,
                               Random& random);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_ENLARGE_H_
