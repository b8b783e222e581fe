// Generates programs that are valid by construction.

#ifndef EXPORTFUZZ_SRC_GENERATE_GENERATOR_H_
#define EXPORTFUZZ_SRC_GENERATE_GENERATOR_H_

#include "src/generate/builder.h"

namespace xf {

// The same swarm, device and state of `random` give the same program.
Generated Generate(const Swarm& swarm, Device device, Random& random);

// Adds statements to a valid program until it has `length`.
std::optional<Generated> Extend(const Program& program, size_t length,
                                const Swarm& swarm, Device device,
                                Random& random);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_GENERATOR_H_
