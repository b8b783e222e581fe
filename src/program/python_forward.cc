#include "src/program/python_forward.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "src/base/text.h"
#include "src/program/blocks.h"

namespace xf {
namespace {

using Statements = std::span<const Statement>;

constexpr int kIndent = 4;
constexpr int kMethodBody = 2 * kIndent;

constexpr std::string_view kParent = R"(

class Parent(torch.nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, *args):
        return self.inner(*args)
)";

std::string Line(int indent, const std::string& code) {
  return std::string(indent, ' ') + code + "\n";
}

std::string NameOf(const Statement& statement, const PythonScope& scope) {
  return statement.result ? scope.names[statement.result->id] : "_";
}

class Printer {
 public:
  Printer(const Program& program, const ModuleScope& scope, bool numbered)
      : program_(program),
        scope_(scope),
        numbered_(numbered),
        last_use_(scope.names.names.size()) {
    for (const Statement& statement : program.statements) {
      ForEachOperand(statement,
                     [&](Var var) { last_use_[var.id] = &statement; });
    }
    for (const Var var : program.outputs) {
      last_use_[var.id] = program.statements.data() + program.statements.size();
    }
  }

  PythonForward Print() && {
    printed_.body = Body(program_.statements, scope_.root, kMethodBody);
    if (children_ == 0 &&
        std::ranges::any_of(program_.sources, &Source::nested))
      printed_.members = Line(kMethodBody, "self.sub0 = torch.nn.Module()");
    return std::move(printed_);
  }

 private:
  struct Child {
    std::string member;
    std::vector<std::string> args;
  };

  std::string LineOf(const Statement& statement, int indent,
                     const std::string& code) const {
    return (numbered_
                ? fmt::format("#{}", &statement - program_.statements.data())
                : "") +
           Line(indent, code);
  }

  std::string Body(Statements rest, const PythonScope& scope, int indent) {
    std::string text;
    for (bool no_grad = false; !rest.empty();) {
      const Statement& first = rest[0];
      const auto block =
          first.op->Has(kOpens) ? BlockOf(rest, 0) : std::nullopt;
      size_t length = 1;
      if (block) {
        length = block->close + 1;
        text += Block(rest.first(length), block->middle, scope, indent);
        no_grad = false;
      } else if (first.submodule && &scope == &scope_.root) {
        length = std::ranges::find(rest, false, &Statement::submodule) -
                 rest.begin();
        text += Line(indent, CallOnce(rest.first(length)));
        no_grad = false;
      } else {
        if (first.no_grad && !no_grad)
          text += Line(indent, "with torch.no_grad():");
        no_grad = first.no_grad;
        text += LineOf(first, indent + (no_grad ? kIndent : 0),
                       PythonStatement(first, scope));
        // Until then, the host may neither read nor reuse its side of the copy.
        if (scope.device == Device::kCuda &&
            first.Arg("non_blocking").Equals(true))
          text += Line(indent + (no_grad ? kIndent : 0),
                       "torch.cuda.synchronize()");
      }
      rest = rest.subspan(length);
    }
    return text;
  }

  // The last of the statements is the marker that gives the result.
  std::string Function(const std::string& signature, Statements body,
                       const std::string& returned, const PythonScope& scope,
                       int indent) {
    return Line(indent, "def " + signature + ":") +
           Body(body.first(body.size() - 1), scope, indent + kIndent) +
           Line(indent + kIndent, "return " + returned);
  }

  std::string Block(Statements block, size_t middle, const PythonScope& scope,
                    int indent) {
    const Statement& opener = block.front();
    const Statement& end = block.back();
    if (opener.op->family == Family::kRegion) {
      const std::string body =
          Body(block.subspan(1, block.size() - 2), scope, indent + kIndent);
      return LineOf(opener, indent, PythonStatement(opener, scope)) +
             (body.empty() ? Line(indent + kIndent, "pass") : body);
    }
    const std::string& op = opener.op->name;
    const std::string name = NameOf(end, scope);
    if (op == "submodule")
      return LineOf(end, indent, name + " = " + CallRepeatedly(block));
    const std::string given = PythonValue(opener.args[0], scope);
    const std::string value = PythonValue(end.args[0], scope);
    const std::string own = NameOf(opener, scope);
    const std::string body = "body_" + name;
    std::string text;
    std::string call;
    if (op == "cond") {
      text =
          Function("true_" + name + "()", block.subspan(1, middle),
                   PythonValue(block[middle].args[0], scope), scope, indent) +
          Function("false_" + name + "()", block.subspan(middle + 1), value,
                   scope, indent);
      call = fmt::format("torch.cond({0}, true_{1}, false_{1})", given, name);
    } else if (op == "map") {
      text = Function(fmt::format("{}({})", body, own), block.subspan(1), value,
                      scope, indent);
      call = fmt::format("torch._higher_order_ops.map({}, {})", body, given);
    } else if (op == "scan") {
      text = Function(
          fmt::format("{}({}, {})", body, NameOf(block[1], scope), own),
          block.subspan(2), fmt::format("{0}, {0}.clone()", value), scope,
          indent);
      call = fmt::format("torch._higher_order_ops.scan({}, {}, {})[{:d}]", body,
                         PythonValue(block[1].args[0], scope), given,
                         end.args[1].Equals(true));
    } else {
      text = Function(
          fmt::format("{}({}, {})", body, own, NameOf(block[1], scope)),
          block.subspan(2), fmt::format("{} + 1, {}", own, value), scope,
          indent);
      call = fmt::format(
          "torch.while_loop(lambda i, _: i < {}, {}, (torch.tensor(0{}), "
          "{}))[1]",
          given, body, scope.device == Device::kCpu ? "" : ", device=DEVICE",
          PythonValue(block[1].args[0], scope));
    }
    return text + LineOf(end, indent, name + " = " + call);
  }

  // Defines a child module for `body`. It takes `params`, and then whatever
  // else `whole` needs from outside. The first child owns the nested state.
  Child Define(Statements whole, Statements body, std::vector<Var> params,
               const List& returned) {
    PythonScope scope = scope_.names;
    std::set<Var> inside(params.begin(), params.end());
    for (const Source& source : program_.sources) {
      if (source.nested && children_ == 0) {
        scope.names[source.var.id].insert(0, "self.");
        inside.insert(source.var);
      }
    }
    Child child{.member = fmt::format("self.sub{}", children_)};
    for (const Statement& statement : whole) {
      ForEachOperand(statement, [&](Var var) {
        if (!inside.insert(var).second) return;
        params.push_back(var);
        child.args.push_back(scope_.root.names[var.id]);
      });
      if (statement.result) inside.insert(*statement.result);
    }
    std::string text = fmt::format(
        "\n\nclass Child{}(torch.nn.Module):\n    def forward(self", children_);
    for (const Var param : params) text += ", " + scope.names[param.id];
    text += "):\n" + Body(body, scope, kMethodBody);
    if (!returned.empty())
      text += Line(kMethodBody, "return " + PythonItems(returned, scope));
    printed_.classes += text;
    printed_.members += Line(
        kMethodBody, fmt::format("{} = Child{}()", child.member, children_++));
    return child;
  }

  std::string CallOnce(Statements statements) {
    List results;
    for (const Statement& statement : statements) {
      if (!statement.result) continue;
      const Statement* last_use = last_use_[statement.result->id];
      if (last_use != nullptr && last_use > &statements.back())
        results.emplace_back(*statement.result);
    }
    const Child child = Define(statements, statements, {}, results);
    return fmt::format(
        "{}{}({})",
        results.empty() ? "" : PythonItems(results, scope_.root) + " = ",
        child.member, Join(child.args, ", "));
  }

  std::string CallRepeatedly(Statements block) {
    const Statement& opener = block.front();
    const Statements body = block.subspan(2, block.size() - 3);
    Child child =
        Define(block.subspan(2), body, {block[1].result.value_or(Var())},
               {block.back().args[0]});
    std::string again = child.member;
    if (opener.op->spellings[opener.spelling].name == "shared") {
      if (!Contains(printed_.classes, kParent)) printed_.classes += kParent;
      again = fmt::format("self.parent{}", children_ - 1);
      printed_.members += Line(
          kMethodBody, fmt::format("{} = Parent({})", again, child.member));
    }
    child.args.insert(child.args.begin(),
                      PythonValue(block[1].args[0], scope_.root));
    for (int i = 0; i < opener.args[0].Number(); ++i)
      child.args[0] = fmt::format("{}({})", i == 0 ? child.member : again,
                                  Join(child.args, ", "));
    return child.args[0];
  }

  const Program& program_;
  const ModuleScope& scope_;
  bool numbered_;
  std::vector<const Statement*> last_use_;
  int children_ = 0;
  PythonForward printed_;
};

}  // namespace

PythonForward PrintForward(const Program& program, const ModuleScope& scope,
                           bool numbered) {
  return Printer(program, scope, numbered).Print();
}

}  // namespace xf
