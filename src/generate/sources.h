// Draws shapes, numbers, and the inputs and state that hold them.

#ifndef EXPORTFUZZ_SRC_GENERATE_SOURCES_H_
#define EXPORTFUZZ_SRC_GENERATE_SOURCES_H_

#include "src/base/random.h"
#include "src/generate/swarm.h"
#include "src/program/program.h"

namespace xf {

// With a rank in [lowest, highest].
Dims DrawShape(const Swarm& swarm, Random& random, int lowest = 0,
               int highest = 5);

// A small multiple of 1/4 that `dtype` holds.
double DrawSmall(DType dtype, Random& random);

// A limit of `dtype`, or a value that a narrower type would lose.
double DrawEdge(DType dtype, Random& random);

// Permuted, with gaps, or with repeats.
Dims DrawStrides(const Dims& sizes, Random& random);

// How an input is handed over.
Passing DrawPassing(const Swarm& swarm, Random& random);

// All but its variable.
Source DrawSource(const Swarm& swarm, Random& random, DType dtype, Dims sizes);

// Has an input require grad, at times, in a swarm that is about gradients.
void DrawGrad(Source& source, const Swarm& swarm, Random& random);

// Another view of the storage of `owner`, which must own it.
Source DrawSharer(const Source& owner, const Swarm& swarm, Random& random);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_SOURCES_H_
