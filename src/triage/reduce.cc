#include "src/triage/reduce.h"

#include <algorithm>
#include <set>
#include <span>

#include "src/program/blocks.h"
#include "src/program/edit.h"
#include "src/program/text.h"
#include "src/triage/simplify.h"

namespace xf {
namespace {

// Results that nothing uses, which have to be returned to stay in a graph.
std::vector<Var> LooseEnds(const Program& program) {
  std::vector<Var> ends;
  const auto enclosing = EnclosingBlocks(program.statements);
  const auto is_body = [](const Op* opener) {
    return opener->family == Family::kControl;
  };
  for (size_t i = 0; i < program.statements.size(); ++i) {
    const Statement& statement = program.statements[i];
    ForEachOperand(statement, [&](Var var) { std::erase(ends, var); });
    if (statement.op->Has(kOpens) || std::ranges::any_of(enclosing[i], is_body))
      continue;
    if (const auto end =
            statement.result ? statement.result : Subject(statement))
      ends.push_back(*end);
  }
  return ends;
}

// Only the statements that can affect the outputs, through values or storage.
Program Relevant(Program program, Device device) {
  const Evaluation evaluation = Evaluate(program, device);
  if (!evaluation.valid()) return program;
  std::vector<int> storage_of(program.VarCount(), -1);
  for (size_t i = 0; i < evaluation.steps.size(); ++i) {
    const StepInfo& step = evaluation.steps[i];
    for (const auto& operand : step.operands)
      storage_of[operand.var.id] = operand.before.storage;
    if (step.result)
      storage_of[program.statements[i].result->id] = step.result->storage;
  }
  std::set<Var> vars;
  std::set<int> storages;
  const auto need = [&](Var var) {
    vars.insert(var);
    storages.insert(storage_of[var.id]);
  };
  std::ranges::for_each(program.outputs, need);
  for (size_t i = program.statements.size(); i-- > 0;) {
    const Statement& statement = program.statements[i];
    const bool writes = std::ranges::any_of(
        evaluation.steps[i].operands, [&](const auto& operand) {
          return statement.op->params[operand.param].Writes() &&
                 storages.contains(operand.before.storage);
        });
    // What these do shows in no result of theirs.
    const Op& op = *statement.op;
    const bool acts = op.MarksBlock() || (op.Has(kNoResult) && !op.Writes());
    if (acts || writes ||
        (statement.result && vars.contains(*statement.result))) {
      ForEachOperand(statement, need);
    } else {
      program.statements.erase(program.statements.begin() +
                               static_cast<ptrdiff_t>(i));
    }
  }
  return program;
}

class Reducer {
 public:
  Reducer(Program program, Device device, const Predicate& predicate)
      : best_(std::move(program)), device_(device), predicate_(predicate) {
    tried_.insert(FormatProgram(best_));
  }

  Program Run() && {
    ShortenFromEnd();
    do {
      progress_ = false;
      KeepOneOutput();
      RemoveStatements();
      for (const auto make : {FormEdits, ValueEdits, OpEdits}) {
        const std::vector<Edit> edits = make(best_, device_);
        ApplyEdits(edits);
      }
      Program bare = best_;
      DropUnusedSources(bare);
      Try(std::move(bare));
    } while (progress_);
    Renumber(best_);
    return std::move(best_);
  }

 private:
  // Returns nothing unless the program is well formed and runs.
  std::optional<Evaluation> Validate(const Program& program) const {
    if (!HasSoundForm(program)) return std::nullopt;
    Evaluation evaluation = Evaluate(program, device_);
    return evaluation.valid() ? std::optional(std::move(evaluation))
                              : std::nullopt;
  }

  // Never returning to an earlier program is also what ends the search.
  bool Try(Program candidate) {
    const std::optional<Evaluation> evaluation = Validate(candidate);
    if (!evaluation || !tried_.insert(FormatProgram(candidate)).second ||
        !predicate_(candidate, *evaluation)) {
      return false;
    }
    best_ = std::move(candidate);
    progress_ = true;
    return true;
  }

  // For a program that has lost statements.
  bool TrySmaller(Program candidate) {
    if (candidate.outputs.empty()) candidate.outputs = LooseEnds(candidate);
    if (candidate.outputs.empty() && !candidate.sources.empty())
      candidate.outputs = {candidate.sources[0].var};
    DropUnusedSources(candidate);
    return Try(std::move(candidate));
  }

  // Bisects for the shortest prefix that shows the fault.
  void ShortenFromEnd() {
    for (size_t too_short = 0; best_.statements.size() > too_short + 2;) {
      const size_t length = (too_short + best_.statements.size()) / 2;
      Program prefix = best_;
      while (prefix.statements.size() > length)
        RemoveWithDependents(prefix, prefix.statements.size() - 1);
      for (const Var end : LooseEnds(prefix)) {
        if (std::ranges::count(prefix.outputs, end) == 0)
          prefix.outputs.push_back(end);
      }
      if (!TrySmaller(std::move(prefix))) too_short = length;
    }
  }

  void KeepOneOutput() {
    const auto returning = [&](std::vector<Var> outputs) {
      Program candidate = best_;
      candidate.outputs = std::move(outputs);
      return candidate;
    };
    // The last statement usually matters, since shorter prefixes did not do.
    std::vector<Var> candidates = best_.outputs;
    if (const std::vector<Var> ends = LooseEnds(best_);
        !ends.empty() && candidates.size() > 1) {
      candidates.insert(candidates.begin(), ends.back());
    }
    for (const Var output : candidates) {
      if (TrySmaller(Relevant(returning({output}), device_))) return;
    }
    for (size_t i = best_.outputs.size();
         i-- > 0 && best_.outputs.size() > 1;) {
      std::vector<Var> fewer = best_.outputs;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
      Try(returning(std::move(fewer)));
    }
  }

  // Cutting late statements first removes all that feeds them in one try.
  void RemoveStatements() {
    for (size_t i = best_.statements.size(); i-- > 0;) {
      if (i >= best_.statements.size()) continue;
      Program cut = best_;
      const bool last = i + 1 == best_.statements.size();
      const bool can_cut = !last && CutAt(cut, i, device_);
      if (can_cut && TrySmaller(Relevant(cut, device_))) continue;
      Program bypassed = best_;
      Bypass(bypassed, i);
      if (TrySmaller(std::move(bypassed)) ||
          (can_cut && TrySmaller(std::move(cut))))
        continue;
      Program removed = best_;
      RemoveWithDependents(removed, i);
      if (!removed.statements.empty()) TrySmaller(std::move(removed));
    }
  }

  // Most edits are harmless, so they are tried together, then in halves.
  void ApplyEdits(std::span<const Edit> edits) {
    Program candidate = best_;
    bool changed = false;
    for (const Edit& edit : edits) {
      Program next = candidate;
      edit(next);
      if (FormatProgram(next) == FormatProgram(candidate) || !Validate(next))
        continue;
      candidate = std::move(next);
      changed = true;
    }
    if (!changed || Try(std::move(candidate)) || edits.size() == 1) return;
    ApplyEdits(edits.first(edits.size() / 2));
    ApplyEdits(edits.subspan(edits.size() / 2));
  }

  Program best_;
  Device device_;
  const Predicate& predicate_;
  std::set<std::string> tried_;
  bool progress_ = false;
};

}  // namespace

Program Reduce(Program program, Device device, const Predicate& predicate) {
  return Reducer(std::move(program), device, predicate).Run();
}

}  // namespace xf
