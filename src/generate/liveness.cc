#include "src/generate/liveness.h"

#include <algorithm>
#include <set>

#include "src/oracle/compare.h"
#include "src/program/edit.h"

namespace xf {
namespace {

bool Changes(const Program& edited, const Evaluation& original, Device device,
             Promise promise = Promise::kAliasing) {
  const Evaluation evaluation = Evaluate(edited, device);
  return !evaluation.valid() ||
         Compare(original.eager.calls, evaluation.eager.calls, promise)
             .differs();
}

}  // namespace

bool IsLive(const Program& program, const Evaluation& evaluation, size_t index,
            Device device) {
  Program edited = program;
  Bypass(edited, index);
  if (Changes(edited, evaluation, device)) return true;
  const Statement& statement = program.statements[index];
  if (!statement.result || statement.op->Writes()) return false;

  edited = program;
  const Var alias{program.VarCount()};
  edited.statements[index].result = alias;
  edited.statements.insert(
      edited.statements.begin() + static_cast<ptrdiff_t>(index) + 1,
      {&OpNamed("clone"), {alias, Absent()}, statement.result});
  return Changes(edited, evaluation, device);
}

void PruneDeadWrites(Program& program, Device device) {
  // A dead write leaves the observation as it was, so one evaluation serves.
  const Evaluation evaluation = Evaluate(program, device);
  for (size_t i = program.statements.size(); i-- > 0;) {
    // Evaluation has no backward pass, in which `detach_` would show.
    if (program.statements[i].op->Writes() &&
        program.statements[i].op->name != "detach_" &&
        !IsLive(program, evaluation, i, device)) {
      Bypass(program, i);
    }
  }
}

void RevealAliasing(Program& program, Device device, Random& random) {
  const Evaluation evaluation = Evaluate(program, device);
  std::set<int> written;
  std::vector<size_t> hidden;
  for (size_t i = evaluation.steps.size(); i-- > 0;) {
    const Op& op = *program.statements[i].op;
    const auto& [operands, result] = evaluation.steps[i];
    for (const StepInfo::Operand& each : operands) {
      if (op.params[each.param].Writes()) written.insert(each.before.storage);
    }
    if (op.Writes() || op.MarksBlock() || !result || operands.empty()) continue;
    const int storage = operands[0].before.storage;
    if (result->count == 0 || written.contains(storage) ||
        written.contains(result->storage))
      continue;
    // A result that equals its operand tempts a target to return that.
    const auto equals_operand = [&] {
      Program bypassed = program;
      Bypass(bypassed, i);
      return !Changes(bypassed, evaluation, device, Promise::kState);
    };
    if (result->storage == storage ||
        op.params[operands[0].param].access == Access::kAlias ||
        equals_operand())
      hidden.push_back(i);
  }
  random.Shuffle(hidden);
  for (const size_t i : hidden) {
    Program shown = program;
    const Var result = program.statements[i].result.value();
    Statement& write = shown.statements.emplace_back(Statement{
        .op = &OpNamed("add_.Scalar"), .args = {result, int64_t{3}, Absent()}});
    RepairSpelling(write);
    for (const Var var : {result, evaluation.steps[i].operands[0].var}) {
      if (std::ranges::count(shown.outputs, var) == 0)
        shown.outputs.push_back(var);
    }
    if (!Evaluate(shown, device).valid()) continue;
    program = std::move(shown);
    return;
  }
}

bool IsWorthTracing(const Program& program) {
  return std::ranges::any_of(
      program.statements, [](const Statement& statement) {
        return statement.op->Writes() ||
               statement.op->family == Family::kConvert ||
               statement.op->family == Family::kState;
      });
}

}  // namespace xf
