#include "src/campaign/packer.h"

#include <algorithm>

#include "src/campaign/tuning.h"

namespace xf {

bool IsPackable(const Candidate& candidate) {
  const Program& program = candidate.program;
  return !program.UsesSubclass() && program.nesting == Nesting::kTuple &&
         !candidate.evaluation.eager.mutates_shared &&
         std::ranges::none_of(program.sources, [](const Source& source) {
           return source.dynamic.has_value();
         });
}

Program Pack(std::span<const Candidate> members) {
  Program pack;
  for (const Candidate& member : members) {
    const auto shift = [by = pack.VarCount()](Var& var) { var.id += by; };
    for (Source source : member.program.sources) {
      shift(source.var);
      if (source.base) shift(*source.base);
      pack.sources.push_back(std::move(source));
    }
    for (Statement statement : member.program.statements) {
      ForEachOperand(statement, shift);
      if (statement.result) shift(*statement.result);
      pack.statements.push_back(std::move(statement));
    }
    for (const Var output : member.program.outputs)
      shift(pack.outputs.emplace_back(output));
  }
  return pack;
}

void PackSize::Record(bool ok) {
  failing_ += ((ok ? 0 : 1) - failing_) / tuning::kPackMemory;
}

size_t PackSize::Next() const {
  return static_cast<size_t>(
      std::clamp(tuning::kSplitPacks / failing_, 1.0, tuning::kLargestPack));
}

}  // namespace xf
