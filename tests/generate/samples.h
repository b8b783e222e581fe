// Programs for the property tests.

#ifndef EXPORTFUZZ_TESTS_GENERATE_SAMPLES_H_
#define EXPORTFUZZ_TESTS_GENERATE_SAMPLES_H_

#include <optional>
#include <vector>

#include "src/generate/generator.h"
#include "src/generate/parts.h"

namespace xf {

// From a new swarm every few programs.
std::vector<Generated> Sample(size_t count, Device device, Random& random);

// A short program that ends with `op` in that spelling; empty if many attempts
// give none.
std::optional<Generated> SampleOf(const Op& op, size_t spelling, Device device,
                                  Random& random);

// From swarms that have the part.
std::vector<Generated> SampleOf(const Part& part, size_t count, Device device,
                                Random& random);

}  // namespace xf

#endif  // EXPORTFUZZ_TESTS_GENERATE_SAMPLES_H_
