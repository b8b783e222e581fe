#include "src/program/edit.h"

#include <algorithm>
#include <vector>

#include "src/program/spelling.h"

namespace xf {
namespace {

template <typename Visit>
void ForEachUse(Program& program, const Visit& visit) {
  for (Statement& statement : program.statements)
    ForEachOperand(statement, visit);
  for (Var& output : program.outputs) visit(output);
}

}  // namespace

std::optional<Var> Subject(const Statement& statement) {
  std::optional<Var> subject;
  for (const Value& arg : statement.args) {
    ForEachLeaf(arg, [&](const Value& leaf) {
      if (!subject && leaf.Is<Var>()) subject = *leaf.As<Var>();
    });
  }
  return subject;
}

void Rewire(Program& program, Var from, Var to) {
  ForEachUse(program, [&](Var& var) {
    if (var == from) var = to;
  });
}

void RemoveWithDependents(Program& program, size_t index) {
  std::vector<bool> gone(program.VarCount());
  std::vector<Statement> kept;
  for (size_t i = 0; i < program.statements.size(); ++i) {
    Statement& statement = program.statements[i];
    bool remove = i == index;
    ForEachOperand(statement,
                   [&](Var var) { remove = remove || gone[var.id]; });
    if (!remove) {
      kept.push_back(std::move(statement));
    } else if (statement.result) {
      gone[statement.result->id] = true;
    }
  }
  program.statements = std::move(kept);
  std::erase_if(program.outputs, [&](Var var) { return gone[var.id]; });
}

void Bypass(Program& program, size_t index) {
  const Statement& statement = program.statements[index];
  const std::optional<Var> subject = Subject(statement);
  if (statement.result && subject) Rewire(program, *statement.result, *subject);
  RemoveWithDependents(program, index);
}

void DropUnusedSources(Program& program) {
  std::vector<bool> used(program.VarCount());
  ForEachUse(program, [&](Var var) { used[var.id] = true; });
  for (const Source& source : program.sources) {
    if (source.base && used[source.var.id]) used[source.base->id] = true;
  }
  std::erase_if(program.sources,
                [&](const Source& source) { return !used[source.var.id]; });
  if (!program.UsesSubclass()) program.flavor = Flavor::kPassthrough;
}

void RepairSpelling(Statement& statement) {
  if (statement.spelling >= statement.op->spellings.size() ||
      !CanSpell(statement, statement.spelling)) {
    statement.spelling = CanonicalSpelling(statement);
  }
}

void Renumber(Program& program) {
  std::vector<int> ids(program.VarCount());
  int next = 0;
  const auto define = [&](Var& var) { var.id = ids[var.id] = next++; };
  for (Source& source : program.sources) {
    define(source.var);
    if (source.base) source.base->id = ids[source.base->id];
  }
  for (Statement& statement : program.statements) {
    if (statement.result) define(*statement.result);
  }
  ForEachUse(program, [&](Var& var) { var.id = ids[var.id]; });
}

}  // namespace xf
