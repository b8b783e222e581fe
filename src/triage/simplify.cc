#include "src/triage/simplify.h"

#include <algorithm>
#include <map>
#include <utility>

#include "src/eval/evaluate.h"
#include "src/program/blocks.h"
#include "src/program/edit.h"
#include "src/program/source_rules.h"
#include "src/program/spelling.h"

namespace xf {
namespace {

template <typename Change>
Edit OnStatement(size_t i, const Change& change) {
  return [=](Program& program) {
    Statement& statement = program.statements[i];
    const bool canonical = statement.spelling == CanonicalSpelling(statement);
    change(statement);
    if (canonical) statement.spelling = 0;
    RepairSpelling(statement);
  };
}

template <typename Change>
Edit OnSource(size_t i, Change change) {
  return [=](Program& program) {
    Source& changed = program.sources[i];
    change(changed);
    // Its other names are the same object.
    for (Source& twin : program.sources) {
      if (!twin.same || twin.base != changed.var) continue;
      twin.strides = changed.strides;
      twin.offset = changed.offset;
      twin.grad = changed.grad;
      if (twin.role == Role::kParameter) twin.role = changed.role;
    }
  };
}

// The program up to and including a statement, returning only `var`.
std::optional<Leaf> ValueAfter(Program program, size_t statements, Var var,
                               Device device) {
  program.statements.resize(statements);
  program.outputs = {var};
  Evaluation evaluation = Evaluate(program, device);
  if (!evaluation.valid()) return std::nullopt;
  return std::move(evaluation.eager.calls[0].outputs[0]);
}

void SpellOutProperties(Program& program, size_t i, Device device) {
  for (Value& arg : program.statements[i].args) {
    ForEachLeaf(arg, [&](Value& leaf) {
      const auto* property = leaf.As<Property>();
      if (property == nullptr) return;
      if (const Source* source = program.FindSource(property->of);
          source != nullptr && leaf.ItemOf() != nullptr && !source->base) {
        leaf = AsPython(source->data[0], source->dtype);
        return;
      }
      const auto tensor = ValueAfter(program, i, property->of, device);
      if (!tensor) return;
      using enum Property::What;
      if (property->what == kItem) {
        leaf = std::visit([](auto number) { return Value(number); },
                          tensor->values[0]);
      } else if (property->what == kDType) {
        leaf = kDTypeName.Find(tensor->dtype).value_or(DType::kFloat32);
      } else if (property->what == kDevice) {
        leaf = tensor->device == "cpu" ? Word::kCpu : Word::kDevice;
      } else if (property->what == kShape) {
        leaf = ToList(tensor->shape);
      } else if (property->dim < std::ssize(tensor->shape)) {
        leaf = tensor->shape[property->dim];
      }
    });
  }
}

void AddSourceForms(size_t i, std::vector<Edit>& edits) {
  edits.push_back(OnSource(i, [](Source& s) { s.nested = false; }));
  edits.push_back(OnSource(
      i, [](Source& s) { s.role = s.IsState() ? Role::kBuffer : s.role; }));
  edits.push_back(OnSource(
      i, [](Source& s) { s.role = s.nested ? s.role : Role::kInput; }));
  edits.push_back(OnSource(i, [](Source& s) {
    s.grad = s.RequiresGrad();
    if (s.grad) s.role = Role::kInput;
  }));
  edits.push_back(OnSource(i, [](Source& s) { s.grad = false; }));
  edits.push_back(OnSource(i, [](Source& s) { s.subclass = false; }));
  edits.push_back(OnSource(i, [](Source& s) { s.dynamic.clear(); }));
  edits.push_back(OnSource(i, [](Source& s) {
    s.dynamic.resize(std::min<size_t>(s.dynamic.size(), 1));
  }));
  edits.push_back(OnSource(i, [](Source& s) {
    for (Dynamic& each : s.dynamic) each.named.reset();
  }));
  edits.push_back(
      OnSource(i, [](Source& s) { s.passing = Passing::kPositional; }));
  edits.push_back(OnSource(i, [](Source& s) { s.next_strides.clear(); }));
  edits.push_back(OnSource(i, [](Source& s) { s.apart = false; }));
  edits.push_back(OnSource(i, [](Source& s) { s.host = false; }));
  edits.push_back(OnSource(i, [](Source& s) { s.strides.clear(); }));
  edits.push_back(OnSource(i, [](Source& s) { s.offset = 0; }));
  edits.push_back(OnSource(i, [](Source& s) { s.next.clear(); }));
  edits.push_back(OnSource(i, [](Source& s) {
    if (std::exchange(s.base, std::nullopt)) s.data = {1, 0};
    s.same = s.apart = false;
  }));
}

Edit OnShapes(const std::function<void(Dims&)>& change) {
  return [=](Program& program) { ChangeShapes(program, change); };
}

// Lists that go together element by element are valid only at one length.
Edit ShortenLists(size_t i, bool at_front) {
  return OnStatement(i, [=](Statement& statement) {
    for (Value& arg : statement.args) {
      if (List* list = arg.As<List>(); list != nullptr && list->size() > 1)
        list->erase(at_front ? list->begin() : list->end() - 1);
    }
  });
}

void AddArgumentValues(const Statement& statement, size_t i,
                       std::vector<Edit>& edits) {
  if (std::ranges::count_if(statement.args, &Value::Is<List>) > 1) {
    edits.push_back(ShortenLists(i, /*at_front=*/false));
    edits.push_back(ShortenLists(i, /*at_front=*/true));
  }
  for (size_t p = 0; p < statement.args.size(); ++p) {
    const Value& arg = statement.args[p];
    const Param& param = statement.op->params[p];
    const auto set = [&](const Value& value) {
      edits.push_back(OnStatement(i, [=](Statement& s) { s.args[p] = value; }));
    };
    if (arg.IsNumber() && !arg.Is<bool>()) {
      const bool position =
          param.recipe.ends_with("dim") || param.recipe == "position";
      if (position) set(int64_t{0});
      if (!position && !arg.Equals(int64_t{1})) set(int64_t{2});
    }
    const List* list = arg.As<List>();
    if (list == nullptr || list->empty()) continue;
    if (param.recipe == "literal") set(List{1.0, 2.0});
    if (param.recipe == "reshape") set(ToList({-1}));
    if (param.recipe == "subscript" || param.recipe == "dims" ||
        param.recipe == "one_dim")
      set(ToList({0}));
    if (list->size() > 1 && param.recipe != "shape") {
      set(List(list->begin(), list->end() - 1));
      set(List(list->begin() + 1, list->end()));
    }
  }
}

Edit Become(size_t i, const char* name, List args) {
  return [i, &op = OpNamed(name), args = std::move(args)](Program& program) {
    Statement& statement = program.statements[i];
    statement.op = &op;
    statement.args = args;
    statement.args.resize(op.params.size());
    statement.pick = 0;
    statement.spelling = CanonicalSpelling(statement);
  };
}

Edit Retype(DType from, DType to) {
  return [=](Program& program) {
    for (Source& source : program.sources) {
      if (source.dtype == from && !source.number) source.dtype = to;
    }
    for (Statement& statement : program.statements) {
      std::ranges::replace(statement.args, Value(from), Value(to));
    }
  };
}

}  // namespace

bool HasSoundForm(const Program& program) {
  Program earlier;
  for (const Source& source : program.sources) {
    if (SourceProblem(earlier, source)) return false;
    earlier.sources.push_back(source);
  }
  return std::ranges::all_of(program.statements,
                             [](const Statement& statement) {
                               return CanSpell(statement, statement.spelling);
                             });
}

std::vector<Edit> FormEdits(const Program& program, Device device) {
  std::vector<Edit> edits = {
      [](Program& p) { p.nesting = Nesting::kTuple; },
      [](Program& p) { p.flavor = Flavor::kPassthrough; },
      [](Program& p) { p.caller_writes = false; },
      [](Program& p) { p.calls = std::min(p.calls, 3); },
      [](Program& p) { p.calls = 2; }};
  for (size_t i = 0; i < program.statements.size(); ++i) {
    const Op& op = *program.statements[i].op;
    edits.push_back(OnStatement(i, [](Statement& s) { s.submodule = false; }));
    edits.push_back(OnStatement(i, [](Statement& s) { s.keywords = false; }));
    edits.push_back(OnStatement(i, [](Statement& s) { s.spelling = 0; }));
    edits.emplace_back([=](Program& p) { SpellOutProperties(p, i, device); });
    edits.emplace_back([=](Program& p) {
      Statement& s = p.statements[i];
      const std::optional<Var> written =
          s.op->family == Family::kOut && s.args.back().Is<Var>()
              ? *s.args.back().As<Var>()
              : Subject(s);
      if (!s.op->Writes() || !s.result || !written) return;
      Rewire(p, *std::exchange(s.result, std::nullopt), *written);
    });
    for (size_t p = 0; p < op.params.size(); ++p) {
      if (op.params[p].optional)
        edits.push_back(
            OnStatement(i, [=](Statement& s) { s.args[p] = Absent(); }));
    }
  }
  for (size_t i = 0; i < program.sources.size(); ++i) AddSourceForms(i, edits);
  // A wrong write is shown most plainly by returning what was written to.
  edits.emplace_back([=](Program& p) {
    const Evaluation evaluation = Evaluate(p, device);
    if (!evaluation.valid() || p.outputs.size() != 1) return;
    std::map<int, Var> owners;
    for (size_t i = 0; i < evaluation.steps.size(); ++i) {
      for (const StepInfo::Operand& operand : evaluation.steps[i].operands) {
        const Var owner =
            owners.try_emplace(operand.before.storage, operand.var)
                .first->second;
        if (p.statements[i].op->params[operand.param].Writes() &&
            p.FindSource(owner) != nullptr)
          p.outputs = {owner};
      }
    }
  });
  // This edit comes last, because a parameter must stop being one first.
  for (size_t i = 0; i < program.statements.size(); ++i) {
    edits.push_back(OnStatement(i, [](Statement& s) { s.no_grad = false; }));
  }
  return edits;
}

std::vector<Edit> ValueEdits(const Program& program, Device /*device*/) {
  std::vector<Edit> edits;
  for (size_t i = 0; i < program.statements.size(); ++i)
    AddArgumentValues(program.statements[i], i, edits);
  edits.push_back(OnShapes([](Dims& sizes) { sizes = {2}; }));
  edits.push_back(OnShapes([](Dims& sizes) {
    if (sizes.size() > 1) sizes.erase(sizes.begin());
  }));
  edits.push_back(OnShapes([](Dims& sizes) {
    if (sizes.size() > 1) sizes.pop_back();
  }));
  edits.push_back(
      OnShapes([](Dims& sizes) { std::ranges::replace(sizes, 0, 2); }));
  for (const int64_t most : {2, 3, 4}) {
    edits.push_back(OnShapes([=](Dims& sizes) {
      for (int64_t& size : sizes) size = std::min(size, most);
    }));
  }
  // A fault that needs a large tensor may also need its tail.
  for (const int64_t divisor : {64, 8, 2}) {
    edits.push_back(OnShapes([=](Dims& sizes) {
      for (int64_t& size : sizes)
        size = size > 4 * divisor ? (size / divisor) | (size & 1) : size;
    }));
  }
  for (size_t i = 0; i < kDTypeName.size(); ++i) {
    const auto dtype = static_cast<DType>(i);
    edits.push_back(Retype(dtype, DType::kFloat32));
    if (!IsFloat(dtype)) edits.push_back(Retype(dtype, DType::kInt64));
  }
  for (size_t i = 0; i < program.sources.size(); ++i) {
    edits.push_back(OnSource(i, [=](Source& s) {
      if (s.base) return;
      s.data.resize(std::clamp<int64_t>(Count(s.sizes), 1, 7));
      for (size_t k = 0; k < s.data.size(); ++k) {
        s.data[k] = static_cast<double>(
            s.dtype == DType::kBool ? (k + 1) % 2 : k + 1 + (i % 3));
      }
    }));
    edits.push_back(OnSource(i, [](Source& s) {
      if (!s.next.empty()) s.next = {0};
    }));
  }
  return edits;
}

std::vector<Edit> OpEdits(const Program& program, Device device) {
  std::vector<Edit> edits;
  const Evaluation evaluation = Evaluate(program, device);
  for (size_t i = 0; i < evaluation.steps.size(); ++i) {
    const Statement& statement = program.statements[i];
    const Op& op = *statement.op;
    const StepInfo& step = evaluation.steps[i];
    std::vector<Var> written;
    for (const StepInfo::Operand& operand : step.operands) {
      if (op.params[operand.param].Writes()) written.push_back(operand.var);
    }
    if (op.MarksBlock() || op.name == "add_.Scalar" || op.name == "add.Scalar")
      continue;
    if (!written.empty()) {
      // Of a list of destinations, any one may be the one that matters.
      for (const Var var : written)
        edits.push_back(Become(i, "add_.Scalar", {var, int64_t{1}}));
    } else if (!step.result) {
      continue;
    } else if (step.operands.empty()) {
      edits.push_back(Become(i, "ones", {ToList(step.result->sizes)}));
    } else if (step.operands[0].before.storage != step.result->storage) {
      edits.push_back(
          Become(i, "add.Scalar", {step.operands[0].var, int64_t{1}}));
    } else if (op.name != "view") {
      edits.push_back(Become(i, "view", {step.operands[0].var, ToList({-1})}));
    }
  }
  return edits;
}

bool CutAt(Program& program, size_t index, Device device) {
  const std::optional<Var> result = program.statements[index].result;
  const std::optional<Leaf> value =
      result ? ValueAfter(program, index + 1, *result, device) : std::nullopt;
  if (!value || Count(value->shape) > kLargeSource) return false;
  Source input{.var = *result,
               .dtype = kDTypeName.Find(value->dtype).value_or(DType::kFloat32),
               .sizes = value->shape,
               .host = device != Device::kCpu && value->device == "cpu"};
  input.grad = value->requires_grad && input.CanTakeGrad();
  for (const Element& element : value->values) {
    input.data.push_back(
        std::visit([](auto n) { return static_cast<double>(n); }, element));
  }
  if (input.data.empty()) input.data = {0};
  program.sources.push_back(std::move(input));
  const auto block = program.statements[index].op->MarksBlock()
                         ? BlockOf(program.statements, index)
                         : std::nullopt;
  const auto at = [&](size_t i) {
    return program.statements.begin() + static_cast<ptrdiff_t>(i);
  };
  program.statements.erase(at(block ? block->open : index), at(index + 1));
  return true;
}

}  // namespace xf
