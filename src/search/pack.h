// Much of a trace's cost is fixed, so independent programs share one module.

#ifndef EXPORTFUZZ_SRC_SEARCH_PACK_H_
#define EXPORTFUZZ_SRC_SEARCH_PACK_H_

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "src/feature/describe.h"

namespace xf {

// A valid program on its way to the pipelines.
struct Candidate {
  Program program;
  Evaluation evaluation;
  Facts facts;
  std::optional<size_t> number = {};  // A case has its place in the sweep.
};

// Returns nothing if the program is invalid.
std::optional<Candidate> MakeCandidate(Program program, Device device);

// A program cannot be packed if it has a property of a whole module: a
// subclass, dynamic shapes, or a write that some pipelines skip.
bool IsPackable(const Candidate& candidate);

// The members are called alike. The pack runs them all in turn, and
// returns all of their outputs, in the first container among theirs that is not
// a plain tuple.
Program Pack(std::span<const Candidate* const> members);

// Gathers programs until they fill a pack.
class Packer {
 public:
  // Returns the next module's programs, if there are enough. `risk` is the
  // chance that this one is not ok, and a risky one goes alone at once.
  std::vector<Candidate> Add(Candidate candidate, double risk);
  // Returns one module's programs, and none once it is empty.
  std::vector<Candidate> Flush();
  size_t size() const;

 private:
  struct Bin {
    std::vector<Candidate> members;
    double risk = 0;
    size_t statements = 0;
  };

  // Each way to call a module has one.
  std::map<std::pair<int, bool>, Bin> bins_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_PACK_H_
