#include "src/program/edit.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "src/program/blocks.h"
#include "src/program/spelling.h"

namespace xf {
namespace {

template <typename Visit>
void ForEachUse(Program& program, const Visit& visit) {
  for (Statement& statement : program.statements)
    ForEachOperand(statement, visit);
  for (Var& output : program.outputs) visit(output);
}

enum class Fate : uint8_t {
  kKept,
  kRemoved,    // If it is a marker, its block cannot stay.
  kUnwrapped,  // It is a marker whose block has been taken care of.
};

// A region's body can do without its markers, and a function's cannot.
void RemoveBlock(const Program& program, size_t marker,
                 std::vector<Fate>& fates) {
  fates[marker] = Fate::kUnwrapped;
  const std::optional<BlockSpan> block = BlockOf(program.statements, marker);
  if (!block) return;
  const bool is_region =
      program.statements[block->open].op->family == Family::kRegion;
  for (size_t i = block->open; i <= block->close; ++i) {
    if (!is_region || i == block->open || i == block->close)
      fates[i] = Fate::kUnwrapped;
  }
}

void Remove(Program& program, std::vector<Fate> fates) {
  std::vector<bool> gone(program.VarCount());
  for (bool again = true; std::exchange(again, false);) {
    for (size_t i = 0; i < fates.size(); ++i) {
      const Statement& statement = program.statements[i];
      ForEachOperand(statement, [&](Var var) {
        if (gone[var.id] && fates[i] == Fate::kKept) fates[i] = Fate::kRemoved;
      });
      if (fates[i] == Fate::kRemoved && statement.op->MarksBlock()) {
        RemoveBlock(program, i, fates);
        again = true;
      }
      if (fates[i] != Fate::kKept && statement.result)
        gone[statement.result->id] = true;
    }
  }
  std::vector<Statement> kept;
  for (size_t i = 0; i < fates.size(); ++i) {
    if (fates[i] == Fate::kKept)
      kept.push_back(std::move(program.statements[i]));
  }
  program.statements = std::move(kept);
  std::erase_if(program.outputs, [&](Var var) { return gone[var.id]; });
}

void PassOn(Program& program, std::optional<Var> result,
            const Statement& statement) {
  if (const std::optional<Var> subject = Subject(statement); result && subject)
    Rewire(program, *result, *subject);
}

// Leaves the first round of a loop, or one branch: the second for `else`.
void Unwrap(Program& program, size_t marker, BlockSpan block,
            std::vector<Fate>& fates) {
  std::vector<Statement>& statements = program.statements;
  const bool second = marker == block.middle && block.middle != block.close;
  PassOn(program, statements[block.close].result,
         statements[second ? block.close : block.middle]);
  for (size_t i = second ? block.open : block.middle;
       i <= (second ? block.middle : block.close); ++i)
    fates[i] = Fate::kUnwrapped;
  fates[block.open] = fates[block.close] = Fate::kUnwrapped;
  Statement& opener = statements[block.open];
  if (const Statement& carry = statements[block.open + 1];
      carry.op->name == "carry") {
    PassOn(program, carry.result, carry);
    fates[block.open + 1] = Fate::kUnwrapped;
  }
  if (!opener.result) return;
  opener = opener.op->name == "while_loop"
               ? Statement{&OpNamed("tensor"),
                           {int64_t{0}, Absent(), Absent()},
                           opener.result}
               : Statement{&OpNamed("select.int"),
                           {opener.args[0], int64_t{0}, int64_t{0}},
                           opener.result};
  fates[block.open] = Fate::kKept;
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
  std::vector<Fate> fates(program.statements.size());
  fates[index] = Fate::kRemoved;
  Remove(program, std::move(fates));
}

void Bypass(Program& program, size_t index) {
  std::vector<Fate> fates(program.statements.size());
  const Statement& statement = program.statements[index];
  if (const auto block = statement.op->MarksBlock()
                             ? BlockOf(program.statements, index)
                             : std::nullopt) {
    Unwrap(program, index, *block, fates);
  } else {
    PassOn(program, statement.result, statement);
    fates[index] = Fate::kRemoved;
  }
  Remove(program, std::move(fates));
}

void DropUnusedSources(Program& program) {
  std::vector<bool> used(program.VarCount());
  ForEachUse(program, [&](Var var) { used[var.id] = true; });
  for (const Source& source : program.sources) {
    if (source.base && used[source.var.id]) used[source.base->id] = true;
  }
  // A second name matters even if only the first is used.
  for (const Source& source : program.sources) {
    if (source.same && source.base && used[source.base->id])
      used[source.var.id] = true;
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

void ChangeShapes(Program& program, const std::function<void(Dims&)>& change) {
  for (Source& source : program.sources) {
    const size_t rank = source.sizes.size();
    change(source.sizes);
    if (source.number) source.sizes.clear();
    if (source.sizes.size() != rank) source.strides = source.next_strides = {};
  }
  for (Statement& statement : program.statements) {
    for (size_t p = 0; p < statement.args.size(); ++p) {
      const List* list = statement.args[p].As<List>();
      if (statement.op->params[p].recipe != "shape" || list == nullptr ||
          !std::ranges::all_of(*list, &Value::Is<int64_t>)) {
        continue;
      }
      Dims sizes;
      for (const Value& size : *list) sizes.push_back(*size.As<int64_t>());
      change(sizes);
      statement.args[p] = ToList(sizes);
    }
    RepairSpelling(statement);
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
