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
  return !program.UsesSubclass() && !program.ChangesLayout() &&
         !program.Uses(Family::kControl) &&
         !candidate.evaluation.eager.mutates_shared && !program.IsDynamic() &&
         !program.IsLarge();
}

Program Pack(std::span<const Candidate* const> members) {
  Program pack{.calls = members[0]->program.calls,
               .caller_writes = members[0]->program.caller_writes};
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
    if (pack.nesting == Nesting::kTuple) pack.nesting = member->program.nesting;
  }
  return pack;
}

std::vector<Candidate> Packer::Add(Candidate candidate, double risk) {
  if (risk >= tuning::kPackRisk || !IsPackable(candidate))
    return {std::move(candidate)};
  const std::pair calls(candidate.program.calls,
                        candidate.program.caller_writes);
  Bin& bin = bins_[calls];
  bin.risk += risk;
  bin.statements += candidate.program.statements.size();
  bin.members.push_back(std::move(candidate));
  if (bin.risk < tuning::kPackRisk && bin.statements < tuning::kPackStatements)
    return {};
  return std::move(bins_.extract(calls).mapped().members);
}

std::vector<Candidate> Packer::Flush() {
  if (bins_.empty()) return {};
  return std::move(bins_.extract(bins_.begin()).mapped().members);
}

size_t Packer::size() const {
  size_t size = 0;
  for (const auto& [calls, bin] : bins_) size += bin.members.size();
  return size;
}

}  // namespace xf
