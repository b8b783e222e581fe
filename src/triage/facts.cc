#include "src/triage/facts.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace xf {
namespace {

void Add(FactSet& facts, std::string_view a, std::string_view b = {},
         std::string_view c = {}) {
  facts.emplace_back(a).append(b).append(c);
}

void Sort(FactSet& facts) {
  std::ranges::sort(facts);
  facts.erase(std::ranges::unique(facts).begin(), facts.end());
}

// Too large or too fine for a float32 or an int32 to be taken for granted.
bool IsWide(double number) {
  return std::abs(number) > 4096 || number * 64 != std::trunc(number * 64);
}

void DescribeNumber(const Value& value, const std::string& name,
                    FactSet& facts) {
  const double number = value.Number();
  if (value.Is<bool>())
    return Add(facts, name, number != 0 ? "=true" : "=false");
  Add(facts, name, value.Is<double>() ? "=real" : "=whole");
  if (!std::isfinite(number)) return Add(facts, name, "=nonfinite");
  Add(facts, name, number < 0 ? "<0" : ">=0");
  if (number == 0) Add(facts, name, "=0");
  if (number != 0) Add(facts, name, "!=0");
  if (number == 1) Add(facts, name, "=1");
  if (number != 1) Add(facts, name, "!=1");
  if (number != std::trunc(number)) Add(facts, name, "=fraction");
  if (IsWide(number)) Add(facts, "wide-number");
}

void DescribeValue(const Value& value, const std::string& name,
                   FactSet& facts) {
  if (value.IsNumber()) return DescribeNumber(value, name, facts);
  if (value.Is<Var>()) return Add(facts, name, "=tensor");
  if (const auto* word = value.As<Word>())
    return Add(facts, name, "=", kWordName(*word));
  if (const auto* property = value.As<Property>()) {
    return Add(facts, name, "=tensor.", kPropertyName(property->what));
  }
  if (const auto* slice = value.As<Slice>()) {
    Add(facts, name, "=slice");
    DescribeValue(slice->parts[0], "start", facts);
    DescribeValue(slice->parts[1], "end", facts);
    DescribeValue(slice->parts[2], "step", facts);
  }
  if (const auto* list = value.As<List>()) {
    if (list->size() != 1) Add(facts, name, list->empty() ? "=[]" : "=several");
    for (const Value& item : *list) {
      if (item.Is<List>()) Add(facts, name, "=nested");
      DescribeValue(item, name, facts);
    }
  }
}

void DescribeTensor(const TensorInfo& info, std::string_view who,
                    FactSet& facts) {
  Add(facts, who, ":", kDTypeName(info.dtype));
  Add(facts, who, ":any-", kNumberKindName(KindOf(info.dtype)));
  if (!IsFloat(info.dtype)) Add(facts, who, ":not-float");
  if (info.dtype != DType::kFloat32) Add(facts, who, ":not-float32");
  if (IsFloat(info.dtype) && Traits(info.dtype).bytes == 2)
    Add(facts, who, ":16-bit-float");
  if (info.rank() == 0) Add(facts, who, ":rank0");
  if (info.rank() >= 2) Add(facts, who, ":rank>=2");
  if (info.rank() >= 3) Add(facts, who, ":rank>=3");
  if (info.count == 0) Add(facts, who, ":empty");
  if (std::ranges::count(info.sizes, 1) > 0) Add(facts, who, ":has-size-1");
  if (!info.contiguous) Add(facts, who, ":strided");
  if (info.offset != 0) Add(facts, who, ":offset");
  if (info.overlapping) Add(facts, who, ":overlapping");
  if (info.host) Add(facts, who, ":host");
  if (info.requires_grad) Add(facts, who, ":grad");
  if (info.subclass) Add(facts, who, ":subclass");
}

std::string_view GroupOf(const Op& op) {
  return op.Writes() && op.family != Family::kMetadata ? "write"
                                                       : kFamilyName(op.family);
}

class Describer {
 public:
  Describer(const Program& program, const Evaluation& evaluation)
      : program_(program), steps_(evaluation.steps), vars_(program.VarCount()) {
    for (size_t i = 0; i < steps_.size(); ++i) Index(static_cast<int>(i));
    for (const Var output : program.outputs) vars_[output.id].last_use = kEnd;
  }

  StatementFacts Statement(int i) const {
    const xf::Statement& statement = program_.statements[i];
    const Op& op = *statement.op;
    StatementFacts result{.op = &op};
    FactSet& facts = result.facts;
    Add(facts, "is=", GroupOf(op));
    Add(facts, "spelled=", op.spellings[statement.spelling].name);
    if (op.math != Math::kMoves) Add(facts, "computes");
    if (statement.keywords) Add(facts, "keywords");
    if (statement.no_grad) Add(facts, "no_grad");
    if (statement.submodule) Add(facts, "submodule");
    if (statement.pick != 0) Add(facts, "later-result");
    if (statement.pick < 0) Add(facts, "result-from-end");
    for (size_t p = 0; p < op.params.size(); ++p) {
      const Param& param = op.params[p];
      const Value& arg = statement.args[p];
      if (param.optional && !arg.Is<Absent>()) Add(facts, "with=", param.name);
      if (param.name == "device" && arg.Is<Absent>())
        Add(facts, "without=device");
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
    Sort(facts);
    return result;
  }

 private:
  static constexpr int kEnd = 1 << 30;

  struct VarUse {
    int defined = -1;  // By which statement; -1 for a source.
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
    Add(facts, who, ":from-",
        source != nullptr ? kRoleName(source->role) : "statement");
    if (source != nullptr && source->IsState()) Add(facts, who, ":state");
    if (source != nullptr && source->nested) Add(facts, who, ":nested");
    if (source != nullptr && std::ranges::any_of(source->data, IsWide))
      Add(facts, "wide-data");
    if (source != nullptr && who == "index") {
      const auto negative = [](double position) { return position < 0; };
      if (std::ranges::any_of(source->data, negative) ||
          std::ranges::any_of(source->next, negative))
        Add(facts, "index:negative");
    }
    if (operand.var != use.first) Add(facts, who, ":alias");
    if (use.first_write < i) Add(facts, who, ":written-before");
    if (who == "other") {
      if (info.dtype != first.before.dtype) Add(facts, "mixed-dtypes");
      if (KindOf(info.dtype) != KindOf(first.before.dtype))
        Add(facts, "mixed-kinds");
      if (info.sizes != first.before.sizes) Add(facts, "mixed-shapes");
      if (info.host != first.before.host) Add(facts, "mixed-devices");
      if (info.storage == first.before.storage) Add(facts, "same-storage");
    }
    if (param.Writes()) Written(i, operand.var, use, facts);
  }

  void Written(int i, Var var, const StorageUse& use, FactSet& facts) const {
    if (vars_[var.id].last_use > i) Add(facts, "used-after");
    for (const Var other : use.vars) {
      const VarUse& alias = vars_[other.id];
      if (other != var && alias.defined < i && alias.last_use > i)
        Add(facts, "seen-through-alias");
    }
    // The ops through which the written tensor reaches its storage.
    for (int maker = vars_[var.id].defined; maker >= 0 && var != use.first;
         maker = vars_[var.id].defined) {
      if (steps_[maker].operands.empty()) break;
      Add(facts, "via=", program_.statements[maker].op->name);
      var = steps_[maker].operands[0].var;
    }
  }

  void Result(int i, const TensorInfo& info, FactSet& facts) const {
    const xf::Statement& statement = program_.statements[i];
    if (statement.op->Writes()) return Add(facts, "named-result");
    DescribeTensor(info, "result", facts);
    if (storages_.at(info.storage).last_write > i)
      Add(facts, "result:written-later");
    if (vars_[statement.result->id].last_use == kEnd)
      Add(facts, "result:returned");
    if (steps_[i].operands.empty()) return;
    const TensorInfo& self = steps_[i].operands[0].before;
    Add(facts, self.storage == info.storage ? "aliases" : "copies");
    if (self.identity == info.identity) Add(facts, "returns-self");
    if (self.dtype != info.dtype) Add(facts, "casts");
    if (self.host != info.host) Add(facts, "transfers");
    if (self.sizes != info.sizes) Add(facts, "reshapes");
    if (self.count != info.count)
      Add(facts, self.count < info.count ? "grows" : "shrinks");
  }

  const Program& program_;
  const std::vector<StepInfo>& steps_;
  std::vector<VarUse> vars_;
  std::map<int, StorageUse> storages_;
};

FactSet DescribeWhole(const Program& program) {
  FactSet facts;
  if (program.UsesSubclass()) {
    Add(facts, "subclass");
    Add(facts, "subclass=", kFlavorName(program.flavor));
  }
  if (program.nesting != Nesting::kTuple)
    Add(facts, "returns=", kNestingName(program.nesting));
  if (std::ranges::all_of(program.sources, &Source::IsState))
    Add(facts, "no-inputs");
  for (const Source& source : program.sources) {
    const std::string_view role = kRoleName(source.role);
    const std::string_view side = source.IsState() ? "state" : "input";
    if (source.IsState()) Add(facts, "has=", role);
    if (source.dynamic) Add(facts, "dynamic");
    if (source.base) Add(facts, "shared-", side);
    if (source.nested) Add(facts, "nested-state");
    if (source.host) Add(facts, "host-", side);
    if (source.dtype != DType::kFloat32)
      Add(facts, role, ":", kDTypeName(source.dtype));
    if (source.IsState() && !IsFloat(source.dtype))
      Add(facts, role, ":not-float");
    if (!source.strides.empty() || source.offset != 0)
      Add(facts, side, ":strided");
    if (Count(source.sizes) == 0) Add(facts, side, ":empty");
    if (source.sizes.empty()) Add(facts, side, ":rank0");
    if (std::ranges::count(program.outputs, source.var) > 0)
      Add(facts, "returns-", side);
  }
  if (std::set(program.outputs.begin(), program.outputs.end()).size() <
      program.outputs.size()) {
    Add(facts, "returns-twice");
  }
  Sort(facts);
  return facts;
}

}  // namespace

bool IsAboutTheCall(const std::string& fact) {
  for (const char* other :
       {"is=", "has=", "subclass=", "returns=", "with=", "without="}) {
    if (fact.starts_with(other)) return false;
  }
  return fact.find(':') == std::string::npos &&
         fact.find_first_of("=<") != std::string::npos;
}

bool IsCommonplace(const std::string& fact) {
  for (const char* ending :
       {":float32",      ":any-float", ":from-input", ":from-statement",
        ":has-size-1",   ":rank>=2",   ":returned",   "used-after",
        "reshapes",      "computes",   "no-inputs",   "returns-input",
        "returns-state", ">=0",        "!=0",         "=1",
        "=whole",        "=several",   "=method",     "=function"}) {
    if (fact.ends_with(ending)) return true;
  }
  return false;
}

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
