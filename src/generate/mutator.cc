#include "src/generate/mutator.h"

#include <algorithm>
#include <map>

#include "src/generate/sources.h"
#include "src/generate/statements.h"
#include "src/program/edit.h"
#include "src/program/source_rules.h"
#include "src/program/spelling.h"

namespace xf {
namespace {

bool Mentions(const Value& value) {
  bool any = false;
  ForEachVar(value, [&](Var) { any = true; });
  return any;
}

bool Place(Builder& builder, Statement statement) {
  RepairSpelling(statement);
  return CanSpell(statement, statement.spelling) &&
         builder.Append(std::move(statement));
}

// Appends the statement as it is, or with all but its subject drawn again.
bool Replay(Builder& builder, Statement statement) {
  bool defined = true;
  ForEachOperand(statement,
                 [&](Var var) { defined = defined && builder.IsDefined(var); });
  if (!defined) return false;
  if (Place(builder, statement)) return true;
  if (statement.op->ContinuesBlock()) return false;
  const Builder::Mark mark = builder.mark();
  bool drawn = true;
  for (size_t i = Mentions(statement.args[0]) ? 1 : 0;
       drawn && i < statement.args.size(); ++i) {
    if (!statement.args[i].Is<Absent>())
      drawn = DrawArgument(builder, statement, i);
  }
  if (drawn && Place(builder, statement)) return true;
  builder.Rewind(mark);
  return false;
}

void ChangeSource(Program& program, const Swarm& swarm, Random& random) {
  if (program.sources.empty()) return;
  Source& source = program.sources[random.Below(program.sources.size())];
  if (source.number || (!program.IsPlain(source) && source.strides.empty() &&
                        source.offset == 0))
    return;
  const size_t aspect = random.Below(3);
  Source changed = DrawSource(
      swarm, random, aspect == 0 ? random.Pick(swarm.dtypes()) : source.dtype,
      aspect == 1 ? DrawShape(swarm, random) : source.sizes);
  if (aspect != 2 || source.subclass || !source.dynamic.empty()) {
    changed.passing = source.passing;
    changed.next_strides = aspect == 1 ? Dims() : source.next_strides;
    changed.role = source.role;
    changed.nested = source.nested;
    changed.strides = aspect == 1 ? Dims() : source.strides;
    changed.offset = source.offset;
  }
  if (aspect == 2) changed.data = source.data;
  if (changed.IsState() || aspect == 2) changed.next.clear();
  changed.var = source.var;
  changed.host = source.host;
  changed.subclass = source.subclass;
  changed.dynamic = source.dynamic;
  changed.grad = source.grad && changed.CanTakeGrad();
  const bool shared =
      source.base ||
      std::ranges::count(program.sources, source.var, &Source::base) > 0;
  if (!shared && !SourceProblem(program, changed)) source = std::move(changed);
}

void RewireOperand(Builder& builder, Statement& statement) {
  std::vector<Var*> operands;
  ForEachOperand(statement, [&](Var& var) { operands.push_back(&var); });
  if (operands.empty()) return;
  Var& operand = *builder.random().Pick(operands);
  const Dims sizes = builder.Info(operand).sizes;
  const bool keep_shape = builder.random().Chance(weights::kRewireKeepsShape);
  operand = builder
                .Pick([&](const TensorInfo& info) {
                  return !keep_shape || info.sizes == sizes;
                })
                .value_or(operand);
}

bool ChangeArgument(Builder& builder, Statement& statement) {
  const size_t param = builder.random().Below(statement.args.size());
  if (statement.op->params[param].optional &&
      !statement.args[param].Is<Absent>() &&
      builder.random().Chance(weights::kDropArgument)) {
    statement.args[param] = Absent();
    return true;
  }
  return DrawArgument(builder, statement, param);
}

bool ChangeOp(Builder& builder, Statement& statement) {
  const Op& old = *statement.op;
  // Copies and in-place ops are one kind of thing to whatever tracks writes.
  const auto kind = [](const Op& op) {
    return op.family == Family::kCopy ? Family::kInPlace : op.family;
  };
  std::vector<const Op*> relatives;
  for (const Op& op : AllOps()) {
    const bool is_alike = op.Has(kNoResult) == old.Has(kNoResult) &&
                          (old.NeedsItsPart() || !op.NeedsItsPart());
    if (kind(op) == kind(old) && is_alike && &op != &old)
      relatives.push_back(&op);
  }
  if (old.MarksBlock() || relatives.empty()) return true;
  const Op& op = *builder.random().Pick(relatives);
  List args(op.params.size());
  for (size_t i = 0; i < args.size(); ++i) {
    const int same = old.FindParam(op.params[i].name);
    if (same >= 0 && old.params[same].recipe == op.params[i].recipe &&
        op.params[i].choices.empty()) {
      args[i] = statement.args[same];
    }
  }
  statement.op = &op;
  statement.args = std::move(args);
  statement.spelling = 0;
  if (!op.Has(kPicks)) statement.pick = 0;
  for (size_t i = 0; i < op.params.size(); ++i) {
    if (op.params[i].optional || !statement.args[i].Is<Absent>()) continue;
    if (!DrawArgument(builder, statement, i)) return false;
  }
  return true;
}

void ChangeForm(Builder& builder, Statement& statement) {
  const size_t aspect =
      statement.op->MarksBlock() ? 3 : builder.random().Below(6);
  if (aspect == 0) statement.no_grad = !statement.no_grad;
  if (aspect == 1) statement.submodule = !statement.submodule;
  if (aspect == 2) statement.keywords = !statement.keywords;
  if (aspect > 2)
    statement.spelling = builder.random().Below(statement.op->spellings.size());
}

// False if the statement is to be left out.
bool Apply(Mutation mutation, Builder& builder, Statement& statement) {
  switch (mutation) {
    case Mutation::kInsert:
      Grow(builder, builder.program().statements.size() + 1);
      return true;
    case Mutation::kRewire:
      RewireOperand(builder, statement);
      return true;
    case Mutation::kChangeArgument:
      return ChangeArgument(builder, statement);
    case Mutation::kChangeOp:
      return ChangeOp(builder, statement);
    case Mutation::kChangeForm:
      ChangeForm(builder, statement);
      return true;
    default:
      return true;
  }
}

// The part of a mutation that comes before any statement runs.
Program Prepare(Program program, Mutation mutation, size_t place,
                const Swarm& swarm, Random& random) {
  if (mutation == Mutation::kDelete && place < program.statements.size())
    Bypass(program, place);
  if (mutation == Mutation::kChangeSource) ChangeSource(program, swarm, random);
  if (mutation == Mutation::kChangeForm &&
      random.Chance(weights::kChangeContainer)) {
    program.nesting = static_cast<Nesting>(random.Below(kNestingName.size()));
    if (program.UsesSubclass())
      program.flavor = static_cast<Flavor>(random.Below(kFlavorName.size()));
  }
  return program;
}

// Whether every statement was kept.
bool Rebuild(Builder& builder, const Program& program, Mutation mutation,
             size_t place) {
  bool whole = true;
  for (size_t i = 0; i < program.statements.size(); ++i) {
    Statement statement = program.statements[i];
    const bool kept = (i != place || Apply(mutation, builder, statement)) &&
                      Replay(builder, std::move(statement));
    whole = whole && kept;
  }
  return whole;
}

}  // namespace

std::optional<Generated> Mutate(const Program& original, Mutation mutation,
                                const Swarm& swarm, Device device,
                                Random& random) {
  const size_t place = random.Below(original.statements.size() +
                                    (mutation == Mutation::kInsert ? 1 : 0));
  Program program = Prepare(original, mutation, place, swarm, random);
  DropUnusedSources(program);
  Builder builder(program, device, swarm, random);
  Rebuild(builder, program, mutation, place);
  if (place == original.statements.size()) Grow(builder, place + 1);
  return builder.Finish();
}

std::optional<Generated> Mutate(const Program& program, const Swarm& swarm,
                                Device device, Random& random) {
  return Mutate(program,
                static_cast<Mutation>(random.Weighted(weights::kMutation)),
                swarm, device, random);
}

std::optional<Generated> Splice(const Program& head, const Program& tail,
                                const Swarm& swarm, Device device,
                                Random& random) {
  Builder builder(head, device, swarm, random);
  const size_t kept = random.Below(head.statements.size() + 1);
  for (size_t i = 0; i < kept; ++i) Replay(builder, head.statements[i]);

  const Evaluation donor = Evaluate(tail, device);
  std::map<Var, Var> renamed;
  for (size_t i = random.Below(tail.statements.size());
       donor.valid() && i < tail.statements.size(); ++i) {
    for (const StepInfo::Operand& operand : donor.steps[i].operands) {
      if (renamed.contains(operand.var)) continue;
      const TensorInfo& wanted = operand.before;
      const auto found = builder.Pick(
          [&](const TensorInfo& info) { return info.rank() == wanted.rank(); });
      renamed[operand.var] =
          found ? *found
                : builder.AddSource(
                      DrawSource(swarm, random, wanted.dtype, wanted.sizes));
    }
    Statement statement = tail.statements[i];
    ForEachOperand(statement, [&](Var& var) {
      var = renamed.contains(var) ? renamed[var] : Var();
    });
    if (statement.result) statement.result = builder.NewVar();
    if (Replay(builder, statement) && statement.result) {
      renamed[*tail.statements[i].result] = *statement.result;
    }
  }
  return builder.Finish();
}

}  // namespace xf
