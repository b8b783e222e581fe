#include "src/triage/variants.h"

#include <algorithm>
#include <set>

#include "src/base/random.h"
#include "src/base/text.h"
#include "src/generate/liveness.h"
#include "src/generate/mutator.h"
#include "src/program/edit.h"
#include "src/program/spelling.h"
#include "src/program/text.h"
#include "src/triage/simplify.h"

namespace xf {
namespace {

constexpr int kDraws = 500;

Statement Clone(Var from, Var to) {
  return {&OpNamed("clone"), {from, Absent()}, to};
}

// As the statements would sit in a longer program: fed by other statements,
// feeding others, or beside one more input.
Variant Embed(Program program, bool fed, bool feeding) {
  std::vector<Statement> before;
  int next = program.VarCount();
  for (const Source& source : program.sources) {
    if (!fed || source.IsState()) continue;
    before.push_back(Clone(source.var, Var{next++}));
    Rewire(program, source.var, *before.back().result);
  }
  program.statements.insert(program.statements.begin(), before.begin(),
                            before.end());
  for (Var& output : program.outputs) {
    if (!feeding) break;
    program.statements.push_back(Clone(output, Var{next}));
    output = Var{next++};
  }
  if (std::ranges::all_of(program.sources, &Source::IsState)) {
    program.sources.push_back({.var = Var{next}, .sizes = {2}, .data = {1}});
  }
  return {.program = std::move(program), .first = before.size()};
}

// Notes the swapped op, and gives it the original's spelling if it has it.
Variant Align(Program varied, const Program& original) {
  Variant variant{.program = std::move(varied)};
  for (size_t i = 0; i < original.statements.size(); ++i) {
    const Statement& old = original.statements[i];
    Statement& statement = variant.program.statements[i];
    if (statement.op == old.op) continue;
    variant.swapped = i;
    for (size_t s = 0; s < statement.op->spellings.size(); ++s) {
      const bool same = statement.op->spellings[s].name ==
                        old.op->spellings[old.spelling].name;
      if (same && CanSpell(statement, s)) statement.spelling = s;
    }
  }
  return variant;
}

}  // namespace

std::vector<Variant> DrawVariants(const Program& program, Device device) {
  const Evaluation original = Evaluate(program, device);
  std::vector<size_t> live_writes;
  for (size_t i = 0; i < program.statements.size(); ++i) {
    if (program.statements[i].op->Writes() &&
        IsLive(program, original, i, device))
      live_writes.push_back(i);
  }
  std::vector<Variant> variants;
  std::set<std::string> seen = {FormatProgram(program)};
  Random random(StableHash(*seen.begin()));
  const auto add = [&](Variant variant) {
    if (!seen.insert(FormatProgram(variant.program)).second) return;
    variant.evaluation = Evaluate(variant.program, device);
    const bool keep = variant.evaluation.valid() &&
                      std::ranges::all_of(live_writes, [&](size_t i) {
                        return IsLive(variant.program, variant.evaluation,
                                      variant.first + i, device);
                      });
    if (keep) variants.push_back(std::move(variant));
  };
  for (const bool fed : {true, false}) {
    for (const bool feeding : {true, false}) add(Embed(program, fed, feeding));
  }
  // Tensors that must agree in dtype can change it only together.
  for (size_t i = 0; i < kDTypeName.size(); ++i) {
    for (const DType to : {DType::kFloat64, DType::kFloat16, DType::kInt32}) {
      Program retyped = program;
      Retype(static_cast<DType>(i), to)(retyped);
      if (HasSoundForm(retyped)) add({.program = std::move(retyped)});
    }
  }
  for (int i = 0; i < kDraws; ++i) {
    if (auto varied = Vary(program, device, random))
      add(Align(*std::move(varied), program));
  }
  return variants;
}

}  // namespace xf
