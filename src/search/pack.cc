#include "src/search/pack.h"

#include <utility>

#include "src/program/edit.h"
#include "src/search/tuning.h"

namespace xf {

std::optional<Candidate> MakeCandidate(Program program, Device device) {
  DropUnusedSources(program);
  Renumber(program);
  Evaluation evaluation = Evaluate(program, device);
  if (!evaluation.valid()) return std::nullopt;
  Facts facts = Describe(program, evaluation);
  return Candidate{std::move(program), std::move(evaluation), std::move(facts)};
}

bool IsPackable(const Candidate& candidate) {
  const Program& program = candidate.program;
  return !program.UsesSubclass() && program.calls == 2 &&
         !program.ChangesLayout() && !program.Uses(Family::kControl) &&
         !candidate.evaluation.eager.mutates_shared && !program.IsDynamic() &&
         !program.IsLarge();
}

Program Pack(std::span<const Candidate* const> members) {
  Program pack;
  for (const Candidate* member : members) {
    const auto shift = [by = pack.VarCount()](Var& var) { var.id += by; };
    for (Source source : member->program.sources) {
      shift(source.var);
      if (source.base) shift(*source.base);
      pack.sources.push_back(std::move(source));
    }
    for (Statement statement : member->program.statements) {
      ForEachOperand(statement, shift);
      if (statement.result) shift(*statement.result);
      pack.statements.push_back(std::move(statement));
    }
    for (const Var output : member->program.outputs)
      shift(pack.outputs.emplace_back(output));
    pack.caller_writes = pack.caller_writes || member->program.caller_writes;
    if (pack.nesting == Nesting::kTuple) pack.nesting = member->program.nesting;
  }
  return pack;
}

std::vector<Candidate> Packer::Add(Candidate candidate, double risk) {
  if (risk >= tuning::kPackRisk || !IsPackable(candidate))
    return {std::move(candidate)};
  risk_ += risk;
  statements_ += candidate.program.statements.size();
  members_.push_back(std::move(candidate));
  const bool is_full =
      risk_ >= tuning::kPackRisk || statements_ >= tuning::kPackStatements;
  return is_full ? Flush() : std::vector<Candidate>();
}

std::vector<Candidate> Packer::Flush() {
  return std::exchange(*this, {}).members_;
}

}  // namespace xf
