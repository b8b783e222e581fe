#include "src/program/python.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <span>
#include <sstream>

#include "src/base/text.h"
#include "src/program/python_subclass.h"
#include "src/program/spelling.h"

namespace xf {
namespace {

using Statements = std::span<const Statement>;

std::string Tuple(const std::vector<std::string>& items) {
  return "(" + Join(items, ", ") + (items.size() == 1 ? ",)" : ")");
}

// The next elements of `data`, which repeats, as nested lists of that shape.
Value Nest(const std::vector<double>& data, DType dtype,
           std::span<const int64_t> sizes, size_t& position) {
  if (sizes.empty()) {
    const double value = data[position++ % data.size()];
    if (dtype == DType::kBool) return value != 0;
    return IsFloat(dtype) ? Value(value) : Value(static_cast<int64_t>(value));
  }
  List list;
  for (int64_t i = 0; i < sizes[0]; ++i) {
    list.push_back(Nest(data, dtype, sizes.subspan(1), position));
  }
  return list;
}

class Printer {
 public:
  // With `numbered`, each statement's line begins with "#" and its index.
  Printer(const Program& program, Device device, bool numbered = false)
      : program_(program),
        numbered_(numbered),
        local_{VarNames(program), device, program.flavor},
        root_(local_),
        last_use_(local_.names.size()) {
    for (const Source& source : program.sources) {
      if (source.IsState()) {
        root_.names[source.var.id] = Owner(source) + "." + Name(source.var);
      }
    }
    for (const Statement& statement : program.statements) {
      ForEachOperand(statement,
                     [&](Var var) { last_use_[var.id] = &statement; });
    }
    for (const Var var : program.outputs) {
      last_use_[var.id] = program.statements.data() + program.statements.size();
    }
  }

  std::string Print() {
    const std::string forward = Forward();
    std::string text = "import torch\n";
    if (const std::string constants = Constants(); !constants.empty()) {
      text += "\n" + constants;
    }
    if (program_.UsesSubclass()) {
      text += fmt::format("\n\n{}", SubclassDefinition(program_.flavor));
    }
    for (const std::string& child : children_) text += "\n\n" + child;
    text += "\n\nclass M(torch.nn.Module):\n" + Constructor() + forward;
    text += "\n\ndef inputs():\n" + Inputs(0);
    if (Inputs(1) != Inputs(0)) text += "\n\ndef inputs2():\n" + Inputs(1);
    return text;
  }

  std::string OnOneLine() const {
    std::vector<std::string> lines;
    for (const Statement& statement : program_.statements) {
      lines.push_back(PythonStatement(statement, root_));
    }
    if (lines.empty()) lines.push_back("return " + Outputs());
    return Join(lines, "; ");
  }

 private:
  const std::string& Name(Var var) const { return local_.names[var.id]; }
  static std::string Owner(const Source& source) {
    return source.nested ? "self.sub0" : "self";
  }

  std::string Constants() const {
    std::string text;
    if (local_.device != Device::kCpu) {
      text += "DEVICE = " + PythonValue(Word::kDevice, local_) + "\n";
    }
    std::vector<std::string> shapes;
    bool dynamic = false;
    for (const Source& source : program_.sources) {
      if (source.IsState()) continue;
      dynamic = dynamic || source.dynamic;
      shapes.push_back(source.dynamic
                           ? fmt::format("{{{}: torch.export.Dim.AUTO}}",
                                         source.dynamic->dim)
                           : "None");
    }
    return dynamic ? text + "DYNAMIC = " + Tuple(shapes) + "\n" : text;
  }

  std::string Literal(const Source& source, const Dims& sizes, int call) const {
    size_t position = 0;
    const bool empty = Count(sizes) == 0;
    const Value contents =
        empty ? ToList(sizes)
              : Nest(source.DataIn(call), source.dtype, sizes, position);
    std::string text = fmt::format("torch.{}({}", empty ? "zeros" : "tensor",
                                   PythonValue(contents, local_));
    const bool inferred = source.dtype == DType::kFloat32 ||
                          (!empty && (source.dtype == DType::kInt64 ||
                                      source.dtype == DType::kBool));
    if (!inferred) text += ", dtype=" + PythonValue(source.dtype, local_);
    if (local_.device != Device::kCpu && !source.host)
      text += ", device=DEVICE";
    return text + ")";
  }

  // An expression for the tensor. Adds the line that makes its storage, if it
  // needs one, to `body`.
  std::string Make(const Source& source, int call, std::string_view indent,
                   std::string& body) const {
    if (program_.IsPlain(source))
      return Literal(source, source.SizesIn(call), call);
    const std::string storage =
        Name(source.base.value_or(source.var)) + "_storage";
    if (!source.base) {
      body += fmt::format(
          "{}{} = {}\n", indent, storage,
          Literal(source, {program_.StorageSize(source, call)}, call));
    }
    return fmt::format("{}.as_strided({}, {}, {})", storage,
                       PythonValue(ToList(source.sizes), local_),
                       PythonValue(ToList(source.StridesIn(call)), local_),
                       source.offset);
  }

  std::string Inputs(int call) const {
    std::string body;
    std::vector<std::string> names;
    const auto count =
        std::ranges::count(program_.sources, false, &Source::IsState);
    for (const Source& source : program_.sources) {
      if (source.IsState()) continue;
      std::string tensor = Make(source, call, "    ", body);
      if (source.subclass) {
        tensor = program_.flavor == Flavor::kWrapper
                     ? "Sub(" + tensor + ")"
                     : tensor + ".as_subclass(Sub)";
      }
      if (count == 1) return body + "    return " + Tuple({tensor}) + "\n";
      names.push_back(Name(source.var));
      body += fmt::format("    {} = {}\n", names.back(), tensor);
    }
    return body + "    return " + Tuple(names) + "\n";
  }

  std::string Register(const Source& source, const std::string& tensor) const {
    const std::string& place = root_.names[source.var.id];
    if (source.role == Role::kAttribute) return place + " = " + tensor;
    if (source.role == Role::kParameter) {
      return fmt::format("{} = torch.nn.Parameter({}{})", place, tensor,
                         IsFloat(source.dtype) ? "" : ", requires_grad=False");
    }
    return fmt::format(
        "{}.register_buffer(\"{}\", {}{})", Owner(source), Name(source.var),
        tensor, source.role == Role::kTransient ? ", persistent=False" : "");
  }

  std::string Constructor() const {
    std::string body;
    for (size_t i = 0; i < children_.size(); ++i) {
      body += fmt::format("        self.sub{0} = Child{0}()\n", i);
    }
    if (children_.empty() &&
        std::ranges::any_of(program_.sources, &Source::nested)) {
      body += "        self.sub0 = torch.nn.Module()\n";
    }
    for (const Source& source : program_.sources) {
      if (!source.IsState()) continue;
      const std::string tensor = Make(source, 0, "        ", body);
      body += "        " + Register(source, tensor) + "\n";
    }
    if (body.empty()) return "";
    return "    def __init__(self):\n        super().__init__()\n" + body +
           "\n";
  }

  std::string Block(Statements statements, const PythonScope& scope) const {
    std::string text;
    bool no_grad = false;
    for (const Statement& statement : statements) {
      if (statement.no_grad && !no_grad)
        text += "        with torch.no_grad():\n";
      no_grad = statement.no_grad;
      if (numbered_)
        text += fmt::format("#{}", &statement - program_.statements.data());
      text += std::string(no_grad ? 12 : 8, ' ') +
              PythonStatement(statement, scope) + "\n";
    }
    return text;
  }

  // Defines a child module for `statements`, and returns the line calling it.
  std::string Child(Statements statements) {
    PythonScope scope = local_;
    std::set<Var> inside;
    for (const Source& source : program_.sources) {
      if (source.nested && children_.empty()) {
        scope.names[source.var.id] = "self." + Name(source.var);
        inside.insert(source.var);
      }
    }
    std::vector<std::string> params = {"self"};
    std::vector<std::string> args;
    std::vector<std::string> results;
    for (const Statement& statement : statements) {
      ForEachOperand(statement, [&](Var var) {
        if (!inside.insert(var).second) return;
        params.push_back(Name(var));
        args.push_back(root_.names[var.id]);
      });
      if (!statement.result) continue;
      inside.insert(*statement.result);
      const Statement* last_use = last_use_[statement.result->id];
      if (last_use != nullptr && last_use > &statements.back()) {
        results.push_back(Name(*statement.result));
      }
    }
    const size_t number = children_.size();
    const std::string returned = Join(results, ", ");
    children_.push_back(fmt::format(
        "class Child{}(torch.nn.Module):\n    def forward({}):\n{}{}", number,
        Join(params, ", "), Block(statements, scope),
        results.empty() ? "" : "        return " + returned + "\n"));
    return fmt::format("        {}self.sub{}({})\n",
                       results.empty() ? "" : returned + " = ", number,
                       Join(args, ", "));
  }

  std::string Outputs() const {
    std::vector<std::string> items;
    for (const Var var : program_.outputs) items.push_back(root_.names[var.id]);
    switch (program_.nesting) {
      case Nesting::kTuple:
        return Join(items, ", ");
      case Nesting::kList:
        return "[" + Join(items, ", ") + "]";
      case Nesting::kDict:
        for (size_t i = 0; i < items.size(); ++i) {
          // Descending keys, so that whatever sorts them changes their order.
          items[i] = fmt::format("\"k{}\": {}", items.size() - i, items[i]);
        }
        return "{" + Join(items, ", ") + "}";
      case Nesting::kTree:
        return fmt::format("{{\"first\": ({},)}}, [{}]", items[0],
                           Join({items.begin() + 1, items.end()}, ", "));
    }
    return {};
  }

  std::string Forward() {
    std::string text = "    def forward(self";
    for (const Source& source : program_.sources) {
      if (!source.IsState()) text += ", " + Name(source.var);
    }
    text += "):\n";
    for (Statements rest = program_.statements; !rest.empty();) {
      const bool child = rest[0].submodule;
      const Statements run(
          rest.begin(), std::ranges::find(rest, !child, &Statement::submodule));
      text += child ? Child(run) : Block(run, root_);
      rest = rest.subspan(run.size());
    }
    return text + "        return " + Outputs() + "\n";
  }

  const Program& program_;
  bool numbered_;
  PythonScope local_;  // Bare names.
  PythonScope root_;   // As M.forward writes them.
  std::vector<const Statement*> last_use_;
  std::vector<std::string> children_;
};

}  // namespace

std::string PrintPython(const Program& program, Device device) {
  return Printer(program, device).Print();
}

std::map<int, size_t> StatementsByLine(const Program& program, Device device) {
  std::istringstream text(Printer(program, device, /*numbered=*/true).Print());
  std::map<int, size_t> statements;
  std::string line;
  for (int number = 1; std::getline(text, line); ++number) {
    if (line.starts_with('#')) statements[number] = std::stoul(line.substr(1));
  }
  return statements;
}

std::string PrintOneLine(const Program& program, Device device) {
  return Printer(program, device).OnOneLine();
}

}  // namespace xf
