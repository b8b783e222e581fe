// A valid program on its way to the pipelines, with what is known of it.

#ifndef EXPORTFUZZ_SRC_SEARCH_CANDIDATE_H_
#define EXPORTFUZZ_SRC_SEARCH_CANDIDATE_H_

#include <cstdint>
#include <optional>

#include "src/feature/describe.h"

namespace xf {

struct Candidate {
  Program program;
  Evaluation evaluation;
  Facts facts;
  // The sweep or the aim has made it, so it is short.
  bool constructed = false;
  // A case of the sweep has its place there.
  std::optional<size_t> number = {};
};

// Empty if the program is invalid.
std::optional<Candidate> MakeCandidate(Program program, Device device);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_CANDIDATE_H_
