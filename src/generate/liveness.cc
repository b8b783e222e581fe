#include "src/generate/liveness.h"

#include <algorithm>

#include "src/oracle/compare.h"
#include "src/program/edit.h"

namespace xf {
namespace {

bool Changes(const Program& edited, const Evaluation& original, Device device) {
  const Evaluation evaluation = Evaluate(edited, device);
  return !evaluation.valid() ||
         Compare(original.eager.calls, evaluation.eager.calls,
                 Promise::kAliasing)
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

bool IsWorthTracing(const Program& program) {
  return std::ranges::any_of(
      program.statements, [](const Statement& statement) {
        return statement.op->Writes() ||
               statement.op->family == Family::kConvert ||
               statement.op->family == Family::kState;
      });
}

}  // namespace xf
