#include "src/search/packer.h"

#include <algorithm>

#include "src/program/blocks.h"
#include "src/program/edit.h"
#include "src/search/tuning.h"

namespace xf {
namespace {

// The variables that the statement uses or defines.
template <typename Visit>
void ForEachMention(const Statement& statement, const Visit& visit) {
  ForEachOperand(statement, visit);
  if (statement.result) visit(*statement.result);
}

// Returns where each member starts, and then where the last one ends.
std::vector<size_t> Seams(const Program& pack) {
  const size_t count = pack.statements.size();
  std::vector<size_t> last_mention(pack.VarCount());
  for (size_t i = 0; i < count; ++i)
    ForEachMention(pack.statements[i],
                   [&](Var var) { last_mention[var.id] = i; });
  const auto enclosing = EnclosingBlocks(pack.statements);
  std::vector<size_t> seams = {0};
  for (size_t i = 0, reach = 0; i + tuning::kShortestTraced <= count; ++i) {
    if (i > reach && enclosing[i].empty() &&
        !pack.statements[i].op->ContinuesBlock() &&
        i >= seams.back() + tuning::kShortestTraced)
      seams.push_back(i);
    ForEachMention(pack.statements[i], [&](Var var) {
      reach = std::max(reach, last_mention[var.id]);
    });
  }
  seams.push_back(count);
  return seams;
}

Program Member(const Program& pack, size_t first, size_t end) {
  if (end - first == pack.statements.size()) return pack;
  Program member = pack.Header();
  std::vector<bool> mentioned(pack.VarCount());
  for (size_t i = first; i < end; ++i) {
    member.statements.push_back(pack.statements[i]);
    ForEachMention(pack.statements[i],
                   [&](Var var) { mentioned[var.id] = true; });
  }
  std::ranges::copy_if(pack.outputs, std::back_inserter(member.outputs),
                       [&](Var var) { return mentioned[var.id]; });
  DropUnusedSources(member);
  if (member.outputs.empty() && !member.sources.empty())
    member.outputs = {member.sources[0].var};
  Renumber(member);
  return member;
}

}  // namespace

bool IsPackable(const Candidate& candidate) {
  const Program& program = candidate.program;
  return !program.UsesSubclass() && program.calls == 2 &&
         !program.ChangesLayout() && !program.Uses(Family::kControl) &&
         !candidate.evaluation.eager.mutates_shared && !program.IsDynamic();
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
    pack.caller_writes = pack.caller_writes || member.program.caller_writes;
    if (pack.nesting == Nesting::kTuple) pack.nesting = member.program.nesting;
  }
  return pack;
}

std::vector<Program> Unpack(const Program& pack) {
  const std::vector<size_t> seams = Seams(pack);
  std::vector<Program> members;
  for (size_t i = 1; i < seams.size(); ++i)
    members.push_back(Member(pack, seams[i - 1], seams[i]));
  return members;
}

Program PickMember(const Program& pack, Random& random) {
  const std::vector<size_t> seams = Seams(pack);
  const size_t i = random.Below(seams.size() - 1);
  return Member(pack, seams[i], seams[i + 1]);
}

void PackSize::Record(bool ok) {
  failing_ += ((ok ? 0 : 1) - failing_) / tuning::kPackMemory;
}

size_t PackSize::Next() const {
  return static_cast<size_t>(
      std::clamp(tuning::kSplitPacks / failing_, 1.0, tuning::kLargestPack));
}

}  // namespace xf
