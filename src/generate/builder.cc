#include "src/generate/builder.h"

#include <algorithm>
#include <utility>

#include "src/generate/sources.h"
#include "src/program/edit.h"

namespace xf {
namespace {

Generated Tidy(Program program, EagerRun eager) {
  Renumber(program);
  return {std::move(program), std::move(eager)};
}

}  // namespace

Builder::Builder(const Program& seed, Device device, const Swarm& swarm,
                 Random& random)
    : program_(seed.Header()),
      device_(device),
      swarm_(swarm),
      random_(random),
      autograd_(NeedsAutograd(seed)),
      machine_(program_, device, autograd_),
      next_id_(seed.VarCount()) {
  program_.statements.reserve(weights::kLongest + 2);
  machine_.BeginCall(0);
  for (const Source& source : program_.sources) {
    vars_.push_back(source.var);
    has_unusable_ = has_unusable_ || source.number;
  }
}

bool Builder::IsDefined(Var var) const {
  return std::ranges::find(vars_, var) != vars_.end();
}

Var Builder::AddSource(Source source) {
  DrawGrad(source, swarm_, random_);
  if (NeedsAutograd(source)) StartAutograd();
  source.var = NewVar();
  has_unusable_ = has_unusable_ || source.number;
  program_.sources.push_back(std::move(source));
  machine_.Declare(program_.sources.back());
  return vars_.emplace_back(program_.sources.back().var);
}

std::optional<Var> Builder::Pick(const Suits& suits, bool to_write) {
  used_.resize(next_id_);
  odds_.assign(vars_.size(), 0);
  bool any = false;
  for (size_t i = 0; i < vars_.size(); ++i) {
    const TensorInfo& info = Info(vars_[i]);
    if (info.count > weights::kLargestOperand ||
        (to_write && info.overlapping) || !suits(info)) {
      continue;
    }
    if (has_unusable_ && (!machine_.IsUsable(vars_[i]) ||
                          (to_write && !machine_.MayWrite(vars_[i]))))
      continue;
    any = true;
    const auto shares = [&](Var other) {
      return other != vars_[i] && Info(other).storage == info.storage;
    };
    odds_[i] =
        (i + 2 >= vars_.size() ? weights::kRecentSubject : 1) *
        (used_[vars_[i].id] ? 1 : weights::kUnusedSubject) *
        (to_write && std::ranges::any_of(vars_, shares) ? weights::kWriteToAlias
                                                        : 1);
  }
  if (!any) return std::nullopt;
  return vars_[random_.Weighted(odds_)];
}

void Builder::Restart() {
  machine_ = Machine(program_, device_, autograd_);
  machine_.BeginCall(0);
  for (const Statement& statement : program_.statements)
    machine_.Step(statement);
}

void Builder::StartAutograd() {
  if (!std::exchange(autograd_, true)) Restart();
}

bool Builder::Append(Statement statement, bool must_matter) {
  if (NeedsAutograd(statement)) StartAutograd();
  const StepOutcome outcome = must_matter ? machine_.StepUnlessIdle(statement)
                                          : machine_.Step(statement);
  if (outcome.spoiled) Restart();
  if (!outcome.ok()) return false;
  used_.resize(next_id_);
  ForEachOperand(statement, [&](Var var) { used_[var.id] = true; });
  has_unusable_ = has_unusable_ || statement.op->MarksBlock();
  if (statement.result) vars_.push_back(*statement.result);
  program_.statements.push_back(std::move(statement));
  return true;
}

Value Builder::Emit(std::string_view op, List args) {
  if (std::ranges::any_of(args, &Value::Is<Absent>)) return {};
  Statement statement{.op = &OpNamed(op), .args = std::move(args)};
  statement.args.resize(statement.op->params.size());
  RepairSpelling(statement);
  if (!statement.op->Has(kNoResult)) statement.result = NewVar();
  const Value result =
      statement.result ? Value(*statement.result) : Value(true);
  return Append(std::move(statement)) ? result : Value();
}

Builder::Mark Builder::mark() const {
  return {program_.sources.size(), program_.statements.size(), vars_.size()};
}

void Builder::Rewind(const Mark& mark) {
  program_.sources.resize(mark.sources);
  program_.statements.resize(mark.statements);
  vars_.resize(mark.vars);
}

void Builder::Undo(const Mark& mark) {
  Rewind(mark);
  Restart();
}

// Walks backwards: a result shows if something later reads it, and a write
// shows if something later reads its storage.
void Builder::ChooseOutputs() {
  std::vector<Var>& outputs = program_.outputs;
  std::vector<bool> needed(next_id_);
  std::vector<int> read_storages;
  const auto observe = [&](Var var) {
    if (std::ranges::count(outputs, var) > 0 || !machine_.IsUsable(var) ||
        !machine_.IsInitialised(var))
      return;
    outputs.push_back(var);
    read_storages.push_back(Info(var).storage);
  };
  for (size_t i = program_.statements.size(); i-- > 0;) {
    const Statement& statement = program_.statements[i];
    if (statement.result && (!needed[statement.result->id] ||
                             random_.Chance(weights::kReturnAnyway))) {
      observe(*statement.result);
    }
    for (size_t p = 0; p < statement.args.size(); ++p) {
      const Access access = statement.op->params[p].access;
      ForEachVar(statement.args[p], [&](Var var) {
        const int storage = Info(var).storage;
        if (access >= Access::kUpdate &&
            std::ranges::count(read_storages, storage) == 0) {
          const Var first = *std::ranges::find(
              vars_, storage, [&](Var other) { return Info(other).storage; });
          const bool whole =
              machine_.IsInitialised(first) && access != Access::kReshape;
          observe(whole && random_.Chance(weights::kReturnAlias) ? first : var);
        }
        if (access == Access::kRead) read_storages.push_back(storage);
        needed[var.id] = true;
      });
    }
  }
  // A source that nothing uses stays, and may be returned as it is.
  for (const Source& source : program_.sources) {
    if (outputs.empty() ||
        (!needed[source.var.id] && random_.Chance(weights::kReturnAnyway))) {
      observe(source.var);
    }
  }
  if (!outputs.empty() && swarm_.Has(Feature::kNesting) &&
      random_.Chance(weights::kReturnAnyway)) {
    outputs.push_back(Var(random_.Pick(outputs)));
  }
}

std::optional<Generated> Builder::Finish(std::vector<Var> outputs) {
  std::erase_if(outputs, [&](Var var) {
    return !IsDefined(var) || !machine_.IsUsable(var) ||
           !machine_.IsInitialised(var);
  });
  program_.outputs = std::move(outputs);
  ChooseOutputs();
  // Draws that were taken back have used up random numbers.
  Evaluation evaluation = program_.Uses(Math::kDraws)
                              ? Evaluate(program_, device_)
                              : FinishCalls(program_, machine_);
  if (evaluation.valid())
    return Tidy(std::move(program_), std::move(evaluation.eager));
  return Repair(std::move(program_), device_);
}

std::optional<Generated> Repair(Program program, Device device) {
  for (int attempt = 0; attempt < weights::kRepairs; ++attempt) {
    Evaluation evaluation = Evaluate(program, device);
    if (evaluation.valid())
      return Tidy(std::move(program), std::move(evaluation.eager));
    if (evaluation.rejection->statement == program.statements.size()) break;
    Bypass(program, evaluation.rejection->statement);
  }
  return std::nullopt;
}

}  // namespace xf
