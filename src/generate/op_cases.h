// Constructs the cases of one op. They cover each class of its arguments,
// dtypes, ranks, layouts and spellings, and then each pair of classes.

#ifndef EXPORTFUZZ_SRC_GENERATE_OP_CASES_H_
#define EXPORTFUZZ_SRC_GENERATE_OP_CASES_H_

#include <cstdint>
#include <optional>
#include <unordered_set>
#include <vector>

#include "src/generate/case.h"

namespace xf {

class OpCases {
 public:
  // So many rounds cover the single classes. The pairs take the rest.
  static constexpr int kRoundsOfSingles = 21;
  static constexpr int kRounds = 160;

  // The same arguments always give the same cases.
  OpCases(const Op& op, Device device, uint64_t seed = 0);

  // Whether the op can stand in a program by itself.
  static bool Exist(const Op& op);

  // Returns the case of the next round, unless that covers nothing new.
  std::optional<Case> Next();
  bool exhausted() const;

 private:
  struct Candidate {
    Program program;
    DType dtype;
    std::vector<uint64_t> classes;
    int64_t elements = 0;
  };

  Swarm SwarmFor(DType dtype);
  std::optional<Candidate> Draw(Specimen specimen);
  // Counts what the candidate would be the first to cover.
  std::pair<int, int> Gain(const Candidate& candidate) const;

  const Op* op_;
  Device device_;
  Random random_;
  int round_ = 0;
  int fruitless_ = 0;
  std::unordered_set<uint64_t> covered_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_OP_CASES_H_
