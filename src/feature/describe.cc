#include "src/feature/describe.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "src/program/blocks.h"

namespace xf {
namespace {

using enum Fact::Topic;

void Add(FactSet& facts, Topic topic, std::string_view value,
         std::string_view subject = {}) {
  facts.push_back({topic, std::string(value), std::string(subject)});
}

std::string Concat(std::string a, std::string_view b) { return a.append(b); }

// Too large or too fine for a float32 or an int32 to be taken for granted.
bool IsWide(double number) {
  return std::abs(number) > 4096 || number * 64 != std::trunc(number * 64);
}

void DescribeNumber(const Value& value, const std::string& name,
                    FactSet& facts) {
  const double number = value.Number();
  if (value.Is<bool>())
    return Add(facts, kArgument, number != 0 ? "=true" : "=false", name);
  Add(facts, kArgument, value.Is<double>() ? "=real" : "=whole", name);
  if (!std::isfinite(number)) return Add(facts, kArgument, "=nonfinite", name);
  Add(facts, kArgument, number < 0 ? "<0" : ">=0", name);
  if (number == 0) Add(facts, kArgument, "=0", name);
  if (number != 0) Add(facts, kArgument, "!=0", name);
  if (number == 1) Add(facts, kArgument, "=1", name);
  if (number != 1) Add(facts, kArgument, "!=1", name);
  if (number != std::trunc(number)) Add(facts, kArgument, "=fraction", name);
  if (IsWide(number)) Add(facts, kFlag, "wide-number");
}

void DescribeValue(const Value& value, const std::string& name,
                   FactSet& facts) {
  if (value.IsNumber()) return DescribeNumber(value, name, facts);
  if (value.Is<Complex>()) return Add(facts, kArgument, "=complex", name);
  if (value.Is<Var>()) return Add(facts, kArgument, "=tensor", name);
  if (const auto* word = value.As<Word>())
    return Add(facts, kArgument, Concat("=", kWordName(*word)), name);
  if (const auto* property = value.As<Property>()) {
    return Add(facts, kArgument,
               Concat("=tensor.", kPropertyName(property->what)), name);
  }
  if (const auto* slice = value.As<Slice>()) {
    Add(facts, kArgument, "=slice", name);
    DescribeValue(slice->parts[0], "start", facts);
    DescribeValue(slice->parts[1], "end", facts);
    DescribeValue(slice->parts[2], "step", facts);
  }
  if (const auto* list = value.As<List>()) {
    if (list->size() != 1)
      Add(facts, kArgument, list->empty() ? "=[]" : "=several", name);
    for (const Value& item : *list) {
      if (item.Is<List>()) Add(facts, kArgument, "=nested", name);
      DescribeValue(item, name, facts);
    }
  }
}

void DescribeTensor(const TensorInfo& info, std::string_view who,
                    FactSet& facts) {
  Add(facts, kTensor, kDTypeName(info.dtype), who);
  Add(facts, kTensor, Concat("any-", kNumberKindName(KindOf(info.dtype))), who);
  if (!IsFloat(info.dtype)) Add(facts, kTensor, "not-float", who);
  if (info.dtype != DType::kFloat32) Add(facts, kTensor, "not-float32", who);
  if (IsFloat(info.dtype) && Traits(info.dtype).bytes == 2)
    Add(facts, kTensor, "16-bit-float", who);
  if (info.rank() == 0) Add(facts, kTensor, "rank0", who);
  if (info.rank() >= 2) Add(facts, kTensor, "rank>=2", who);
  if (info.rank() >= 3) Add(facts, kTensor, "rank>=3", who);
  if (info.count == 0) Add(facts, kTensor, "empty", who);
  if (info.count > 64) Add(facts, kTensor, "large", who);
  if (std::ranges::count(info.sizes, 1) > 0)
    Add(facts, kTensor, "has-size-1", who);
  if (!info.contiguous) Add(facts, kTensor, "strided", who);
  if (info.offset != 0) Add(facts, kTensor, "offset", who);
  if (info.overlapping) Add(facts, kTensor, "overlapping", who);
  if (info.host) Add(facts, kTensor, "host", who);
  if (info.requires_grad) Add(facts, kTensor, "grad", who);
  if (info.from_data) Add(facts, kTensor, "sized-by-data", who);
  if (info.subclass) Add(facts, kTensor, "subclass", who);
}

std::string_view GroupOf(const Op& op) {
  return op.Writes() && op.family != Family::kMetadata ? "write"
                                                       : kFamilyName(op.family);
}

class Describer {
 public:
  Describer(const Program& program, const Evaluation& evaluation)
      : program_(program),
        steps_(evaluation.steps),
        enclosing_(EnclosingBlocks(program.statements)),
        vars_(program.VarCount()) {
    for (size_t i = 0; i < steps_.size(); ++i) Index(static_cast<int>(i));
    for (const Var output : program.outputs) vars_[output.id].last_use = kEnd;
  }

  StatementFacts Statement(int i) const {
    const xf::Statement& statement = program_.statements[i];
    const Op& op = *statement.op;
    StatementFacts result{.op = &op};
    FactSet& facts = result.facts;
    Add(facts, kGroup, GroupOf(op));
    Add(facts, kSpelling, op.spellings[statement.spelling].name);
    if (op.math != Math::kMoves) Add(facts, kFlag, "computes");
    if (op.math == Math::kDraws) Add(facts, kFlag, "draws");
    if (statement.keywords) Add(facts, kFlag, "keywords");
    if (statement.no_grad) Add(facts, kFlag, "no_grad");
    if (statement.submodule) Add(facts, kFlag, "submodule");
    for (const Op* opener : enclosing_[i]) {
      Add(facts, kFlag, "in-block");
      Add(facts, kFlag, Concat("in-", opener->name));
    }
    if (statement.pick != 0) Add(facts, kFlag, "later-result");
    if (statement.pick < 0) Add(facts, kFlag, "result-from-end");
    for (size_t p = 0; p < op.params.size(); ++p) {
      const Param& param = op.params[p];
      const Value& arg = statement.args[p];
      if (param.optional && !arg.Is<Absent>()) Add(facts, kWith, param.name);
      if (param.name == "device" && arg.Is<Absent>())
        Add(facts, kWithout, "device");
      if (!arg.Is<Var>()) DescribeValue(arg, param.name, facts);
    }
    for (const StepInfo::Operand& operand : steps_[i].operands) {
      Operand(i, operand, facts);
      result.storages.push_back(operand.before.storage);
    }
    if (const auto& info = steps_[i].result) {
      Result(i, *info, facts);
      result.storages.push_back(info->storage);
    }
    Normalise(facts);
    return result;
  }

 private:
  static constexpr int kEnd = 1 << 30;

  struct VarUse {
    int defined = -1;  // This statement defines it; a source has -1.
    int last_use = -1;
    int storage = -1;
  };
  struct StorageUse {
    Var first;
    std::set<Var> vars;
    int first_write = kEnd;
    int last_write = -1;
  };

  void Note(Var var, int storage) {
    vars_[var.id].storage = storage;
    storages_.try_emplace(storage, StorageUse{.first = var})
        .first->second.vars.insert(var);
  }

  void Index(int i) {
    const xf::Statement& statement = program_.statements[i];
    for (const StepInfo::Operand& operand : steps_[i].operands) {
      Note(operand.var, operand.before.storage);
      vars_[operand.var.id].last_use = i;
      if (!statement.op->params[operand.param].Writes()) continue;
      StorageUse& use = storages_[operand.before.storage];
      use.first_write = std::min(use.first_write, i);
      use.last_write = i;
    }
    if (!statement.result || !steps_[i].result) return;
    vars_[statement.result->id].defined = i;
    Note(*statement.result, steps_[i].result->storage);
  }

  void Operand(int i, const StepInfo::Operand& operand, FactSet& facts) const {
    const Param& param = program_.statements[i].op->params[operand.param];
    const StepInfo::Operand& first = steps_[i].operands[0];
    std::string_view who = &operand == &first ? "self" : "other";
    if (param.access == Access::kIndex) who = "index";
    const TensorInfo& info = operand.before;
    const StorageUse& use = storages_.at(info.storage);
    DescribeTensor(info, who, facts);
    const Source* source = program_.FindSource(use.first);
    Add(facts, kTensor,
        Concat("from-",
               source != nullptr ? kRoleName(source->role) : "statement"),
        who);
    if (source != nullptr && source->IsState())
      Add(facts, kTensor, "state", who);
    if (source != nullptr && source->nested) Add(facts, kTensor, "nested", who);
    if (source != nullptr && std::ranges::any_of(source->data, IsWide))
      Add(facts, kFlag, "wide-data");
    if (source != nullptr && who == "index") {
      const auto negative = [](double position) { return position < 0; };
      if (std::ranges::any_of(source->data, negative) ||
          std::ranges::any_of(source->next, negative))
        Add(facts, kTensor, "negative", "index");
    }
    if (operand.var != use.first) Add(facts, kTensor, "alias", who);
    if (use.first_write < i) Add(facts, kTensor, "written-before", who);
    if (who == "other") {
      if (info.dtype != first.before.dtype) Add(facts, kFlag, "mixed-dtypes");
      if (KindOf(info.dtype) != KindOf(first.before.dtype))
        Add(facts, kFlag, "mixed-kinds");
      if (info.sizes != first.before.sizes) Add(facts, kFlag, "mixed-shapes");
      if (info.host != first.before.host) Add(facts, kFlag, "mixed-devices");
      if (info.storage == first.before.storage)
        Add(facts, kFlag, "same-storage");
    }
    if (param.Writes()) Written(i, operand.var, use, facts);
  }

  void Written(int i, Var var, const StorageUse& use, FactSet& facts) const {
    if (vars_[var.id].last_use > i) Add(facts, kFlag, "used-after");
    for (const Var other : use.vars) {
      const VarUse& alias = vars_[other.id];
      if (other != var && alias.defined < i && alias.last_use > i)
        Add(facts, kFlag, "seen-through-alias");
    }
    // The ops through which the written tensor reaches its storage.
    for (int maker = vars_[var.id].defined; maker >= 0 && var != use.first;
         maker = vars_[var.id].defined) {
      if (steps_[maker].operands.empty()) break;
      Add(facts, kVia, program_.statements[maker].op->name);
      var = steps_[maker].operands[0].var;
    }
  }

  void Result(int i, const TensorInfo& info, FactSet& facts) const {
    const xf::Statement& statement = program_.statements[i];
    if (statement.op->Writes()) return Add(facts, kFlag, "named-result");
    DescribeTensor(info, "result", facts);
    if (storages_.at(info.storage).last_write > i)
      Add(facts, kTensor, "written-later", "result");
    if (vars_[statement.result->id].last_use == kEnd)
      Add(facts, kTensor, "returned", "result");
    if (steps_[i].operands.empty()) return;
    const TensorInfo& self = steps_[i].operands[0].before;
    Add(facts, kFlag, self.storage == info.storage ? "aliases" : "copies");
    if (self.identity == info.identity) Add(facts, kFlag, "returns-self");
    if (self.dtype != info.dtype) Add(facts, kFlag, "casts");
    if (self.host != info.host) Add(facts, kFlag, "transfers");
    if (self.sizes != info.sizes) Add(facts, kFlag, "reshapes");
    if (self.count != info.count)
      Add(facts, kFlag, self.count < info.count ? "grows" : "shrinks");
  }

  const Program& program_;
  const std::vector<StepInfo>& steps_;
  std::vector<std::vector<const Op*>> enclosing_;
  std::vector<VarUse> vars_;
  std::map<int, StorageUse> storages_;
};

void DescribeCalls(const Source& source, FactSet& facts) {
  if (source.number) Add(facts, kFlag, "number-input");
  if (source.grad) Add(facts, kFlag, "input-requires-grad");
  if (source.passing != Passing::kPositional)
    Add(facts, kFlag, Concat("passed-", kPassingName(source.passing)));
  for (const Dynamic& each : source.dynamic) {
    Add(facts, kFlag, "dynamic");
    if (!each.named) continue;
    Add(facts, kFlag, "named-dimension");
    if (each.named->scale != 1 || each.named->shift != 0)
      Add(facts, kFlag, "derived-dimension");
    if (source.sizes[each.dim] < 2) Add(facts, kFlag, "first-size-0-or-1");
    if (each.second_size < 2) Add(facts, kFlag, "second-size-0-or-1");
  }
}

FactSet DescribeWhole(const Program& program) {
  FactSet facts;
  if (program.calls > 2) Add(facts, kFlag, "more-calls");
  if (program.caller_writes) Add(facts, kFlag, "caller-writes");
  if (program.ChangesLayout()) Add(facts, kFlag, "new-layout");
  if (program.UsesSubclass()) {
    Add(facts, kFlag, "subclass");
    Add(facts, kSubclass, kFlavorName(program.flavor));
  }
  if (program.nesting != Nesting::kTuple)
    Add(facts, kReturns, kNestingName(program.nesting));
  if (std::ranges::all_of(program.sources, &Source::IsState))
    Add(facts, kFlag, "no-inputs");
  for (const Source& source : program.sources) {
    const std::string_view role = kRoleName(source.role);
    const std::string_view side = source.IsState() ? "state" : "input";
    if (source.IsState()) Add(facts, kHas, role);
    DescribeCalls(source, facts);
    if (source.same) Add(facts, kFlag, Concat("same-", side));
    if (source.base && !(source.same && source.IsState()))
      Add(facts, kFlag, Concat("shared-", side));
    if (source.nested) Add(facts, kFlag, "nested-state");
    if (source.host) Add(facts, kFlag, Concat("host-", side));
    if (source.dtype != DType::kFloat32)
      Add(facts, kTensor, kDTypeName(source.dtype), role);
    if (source.IsState() && !IsFloat(source.dtype))
      Add(facts, kTensor, "not-float", role);
    if (!source.strides.empty() || source.offset != 0)
      Add(facts, kTensor, "strided", side);
    if (Count(source.sizes) == 0) Add(facts, kTensor, "empty", side);
    if (source.sizes.empty()) Add(facts, kTensor, "rank0", side);
    if (std::ranges::count(program.outputs, source.var) > 0)
      Add(facts, kFlag, Concat("returns-", side));
  }
  if (std::set(program.outputs.begin(), program.outputs.end()).size() <
      program.outputs.size()) {
    Add(facts, kFlag, "returns-twice");
  }
  Normalise(facts);
  return facts;
}

}  // namespace

bool Facts::Linked(size_t a, size_t b) const {
  const std::vector<int>& mine = statements[a].storages;
  return std::ranges::find_first_of(mine, statements[b].storages) != mine.end();
}

Facts Describe(const Program& program, const Evaluation& evaluation) {
  const Describer describer(program, evaluation);
  Facts facts{.program = DescribeWhole(program)};
  std::set<Var> varying;
  for (int i = 0; i < std::ssize(program.statements); ++i) {
    StatementFacts& statement =
        facts.statements.emplace_back(describer.Statement(i));
    const auto& operands = evaluation.steps[i].operands;
    const bool varies =
        std::ranges::any_of(operands, [&](const StepInfo::Operand& operand) {
          const Source* source = program.FindSource(operand.var);
          return (source != nullptr && !source->IsState()) ||
                 varying.contains(operand.var);
        });
    if (varies && program.statements[i].result)
      varying.insert(*program.statements[i].result);
    statement.foldable = !varies && !operands.empty();
  }
  return facts;
}

}  // namespace xf
