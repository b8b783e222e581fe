#include "src/triage/title.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "src/base/text.h"
#include "src/program/python_sources.h"
#include "src/triage/cause.h"

namespace xf {
namespace {

constexpr std::string_view kPyTorch = "PyTorch";

std::string ProjectOf(const Pipeline& pipeline) {
  constexpr auto kProjects = std::to_array<std::pair<const char*, const char*>>(
      {{"relax", "TVM"}, {"executorch", "ExecuTorch"}, {"onnx", "ONNX"}});
  const std::string first = pipeline.name.substr(0, pipeline.name.find('+'));
  if (StoredPipeline(first).provenance != Provenance::kBuiltIn)
    return pipeline.name;
  for (const auto& [prefix, project] : kProjects) {
    if (first.starts_with(prefix)) return project;
  }
  return std::string(kPyTorch);
}

std::string Listed(const std::vector<std::string>& items) {
  if (items.size() < 2) return Join(items, "");
  return Join({items.begin(), items.end() - 1}, ", ") + " and " + items.back();
}

std::string Component(const Fault& fault) {
  const Pipeline* pipeline = fault.pipeline;
  while (pipeline->after != nullptr && ProjectOf(*pipeline) != ProjectOf(fault))
    pipeline = pipeline->after;
  const bool later = IsFailure(fault.kind) && fault.stage.ends_with(" is run");
  return (later ? "the result of " : "") + pipeline->component;
}

std::string Verb(const Fault& fault) {
  switch (fault.kind) {
    case Kind::kCrash:
      return "crashes on";
    case Kind::kHang:
      return "hangs on";
    case Kind::kError:
      return fmt::format("raises {} on",
                         fault.signature.substr(0, fault.signature.find(' ')));
    case Kind::kUnsupported:
      return "no longer takes";
    case Kind::kValue:
      return "gives wrong values for";
    case Kind::kState:
      return "leaves wrong state after";
    case Kind::kAlias:
      return "changes which tensors share memory in";
    case Kind::kGradient:
      return "gives wrong gradients for";
    case Kind::kLayout:
      return "gives wrong strides for";
    case Kind::kMetadata:
      return "records wrong metadata for";
    case Kind::kMutationTarget:
      return "moves a write onto the result of `.to()` in";
    case Kind::kBurnIn:
      return "fixes the device of";
    default:
      return fmt::format("gives the wrong {} for", kKindName(fault.kind));
  }
}

// Returns the code if that is short, and otherwise the names of the ops.
std::string CodeOf(const Program& program, const PythonScope& scope) {
  constexpr size_t kLongestCode = 80;
  constexpr size_t kMostOps = 5;
  const Statement* last = nullptr;
  for (const Statement& statement : program.statements)
    last = statement.op->MarksBlock() ? last : &statement;
  std::vector<std::string> code;
  std::vector<std::string> ops;
  std::vector<std::string> blocks;
  for (const Statement& statement : program.statements) {
    if (statement.op->ContinuesBlock()) continue;
    std::vector<std::string>& names = statement.op->MarksBlock() ? blocks : ops;
    const std::string name = fmt::format("`{}`", statement.op->Stem());
    if (std::ranges::count(names, name) == 0) names.push_back(name);
    if (statement.op->MarksBlock()) continue;
    code.push_back(PythonStatement(statement, scope));
    if (statement.result && &statement == last)
      code.back().erase(0, code.back().find(" = ") + 3);
  }
  if (code.empty()) return blocks.empty() ? "a module" : Listed(blocks);
  if (ops.size() > kMostOps) {
    ops.resize(kMostOps);
    ops.emplace_back("other ops");
  }
  const std::string line = Join(code, "; ");
  return (line.size() > kLongestCode ? Listed(ops) : "`" + line + "`") +
         (blocks.empty() ? "" : " inside " + Listed(blocks));
}

std::vector<std::string> Adjectives(const Program& program,
                                    const PythonScope& scope,
                                    const Source& source) {
  std::vector<std::string> words;
  const auto add = [&](bool holds, std::string_view word) {
    if (holds) words.emplace_back(word);
  };
  add(source.sizes.empty(), source.number ? "a Python number" : "0-dim");
  add(source.dtype != DType::kFloat32, kDTypeName(source.dtype));
  add(Count(source.sizes) == 0, "empty");
  add(Count(source.sizes) > kLargeSource, "large");
  if (source.base) {
    words.push_back(fmt::format("{}`{}`", source.same ? "" : "an alias of ",
                                scope.names[source.base->id]));
  }
  add(!source.base && !source.strides.empty(), "strided");
  add(!source.base && source.offset != 0, "at an offset");
  add(source.passing == Passing::kKeyword, "passed by keyword");
  add(!source.dynamic.empty(), "of dynamic size");
  add(source.subclass, "a subclass");
  add(source.grad, "differentiable");
  add(source.host, "on the CPU");
  add(source.nested && !program.statements.empty(), "in a submodule");
  return words;
}

// Returns what the reducer could not take away, and the code does not show.
std::string Circumstances(const Program& program, const PythonScope& scope) {
  constexpr size_t kMostClauses = 3;
  std::vector<std::pair<std::vector<std::string>, std::string>> alike;
  for (const Source& source : program.sources) {
    const std::string traits = Join(Adjectives(program, scope, source), ", ");
    if (traits.empty()) continue;
    if (alike.empty() || alike.back().second != traits)
      alike.push_back({{}, traits});
    alike.back().first.push_back("`" + scope.names[source.var.id] + "`");
  }
  std::vector<std::string> clauses;
  clauses.reserve(alike.size());
  for (const auto& [names, traits] : alike) {
    clauses.push_back(fmt::format("{} {} {}", Listed(names),
                                  names.size() > 1 ? "are" : "is", traits));
  }
  if (program.calls > 2)
    clauses.push_back(fmt::format("it is called {} times", program.calls));
  if (program.caller_writes)
    clauses.emplace_back("the caller writes to a result");
  if (program.ChangesLayout())
    clauses.emplace_back("strides change between calls");
  clauses.resize(std::min(clauses.size(), kMostClauses));
  const auto any = [&](bool Statement::* flag) {
    return std::ranges::any_of(program.statements, flag);
  };
  return fmt::format("{}{}{}{}",
                     any(&Statement::no_grad) ? " under `no_grad`" : "",
                     any(&Statement::submodule) ? " in a submodule" : "",
                     clauses.empty() ? "" : " when ", Listed(clauses));
}

}  // namespace

std::string ProjectOf(const Fault& fault) {
  if (IsConclusive(fault.step) &&
      fault.step.stack[0].file.starts_with("torch/") &&
      fault.pipeline->provenance == Provenance::kBuiltIn)
    return std::string(kPyTorch);
  return ProjectOf(*fault.pipeline);
}

std::string TitleOf(const Fault& fault) {
  const ModuleScope scope(fault.program, fault.device);
  const std::string function = CulpritOf(fault);
  std::string title = fmt::format(
      "{} {} {}{}", Component(fault), Verb(fault),
      fault.IsUnreduced() && fault.program.statements.size() > 3
          ? "a program with " + CodeOf(fault.program, scope.root)
          : CodeOf(fault.program, scope.root),
      fault.IsUnreduced() ? "" : Circumstances(fault.program, scope.root));
  title[0] = static_cast<char>(std::toupper(title[0]));
  return function.empty() ? title
                          : fmt::format("{} (in `{}`)", title, function);
}

}  // namespace xf
