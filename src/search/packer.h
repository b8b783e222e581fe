// Much of a trace's cost is fixed, so independent programs share one module.

#ifndef EXPORTFUZZ_SRC_SEARCH_PACKER_H_
#define EXPORTFUZZ_SRC_SEARCH_PACKER_H_

#include <span>

#include "src/base/random.h"
#include "src/search/candidate.h"

namespace xf {

// A program cannot be packed if it has a property of a whole module: a
// subclass, dynamic shapes, or a write that some pipelines skip.
bool IsPackable(const Candidate& candidate);

// One program that runs them all in turn, and returns all of their outputs, in
// the first container among theirs that is not a plain tuple.
Program Pack(std::span<const Candidate> members);

// The members of a pack, as far as they can be told apart. A program that is no
// pack is its own only member.
std::vector<Program> Unpack(const Program& pack);
Program PickMember(const Program& pack, Random& random);

// Chooses the size of one pipeline's packs. A pack that is not ok has to be
// split, so they shrink as its programs fail more often.
class PackSize {
 public:
  void Record(bool ok);
  size_t Next() const;

 private:
  double failing_ = 0.06;  // A moving average, cautious at first.
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_PACKER_H_
