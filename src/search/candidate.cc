#include "src/search/candidate.h"

#include "src/program/edit.h"

namespace xf {

std::optional<Candidate> MakeCandidate(Program program, Device device) {
  DropUnusedSources(program);
  Renumber(program);
  Evaluation evaluation = Evaluate(program, device);
  if (!evaluation.valid()) return std::nullopt;
  Facts facts = Describe(program, evaluation);
  return Candidate{std::move(program), std::move(evaluation), std::move(facts)};
}

}  // namespace xf
