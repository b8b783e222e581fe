// The sources and settings that are there before any statement asks for one.

#ifndef EXPORTFUZZ_SRC_GENERATE_SEED_H_
#define EXPORTFUZZ_SRC_GENERATE_SEED_H_

#include "src/base/random.h"
#include "src/generate/swarm.h"
#include "src/program/program.h"

namespace xf {

Program DrawSeed(const Swarm& swarm, Device device, Random& random);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_SEED_H_
