// Makes new programs from those in the corpus.

#ifndef EXPORTFUZZ_SRC_SEARCH_BREEDER_H_
#define EXPORTFUZZ_SRC_SEARCH_BREEDER_H_

#include <optional>

#include "src/base/random.h"
#include "src/generate/swarm.h"
#include "src/search/corpus.h"

namespace xf {

// A mutant of one member of an entry, or a splice of two. Entries that were
// made for this pipeline, and those that added few lines, are picked most: the
// first entries only opened the roads that every program takes. Empty if the
// corpus is, or nothing valid comes of it.
std::optional<Program> Breed(const Corpus& corpus, const Pipeline& pipeline,
                             const Swarm& swarm, Device device, Random& random);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_BREEDER_H_
