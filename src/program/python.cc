#include "src/program/python.h"

#include <fmt/format.h>

#include <sstream>

#include "src/base/text.h"
#include "src/program/python_custom.h"
#include "src/program/python_forward.h"
#include "src/program/python_subclass.h"

namespace xf {
namespace {

std::string Constants(const Program& program, const ModuleScope& scope) {
  std::string text;
  if (scope.names.device != Device::kCpu)
    text += "DEVICE = " + PythonValue(Word::kDevice, scope.names) + "\n";
  if (program.calls != 2)
    text += fmt::format("CALL_COUNT = {}\n", program.calls);
  if (program.caller_writes) text += "CALLER_WRITES = True\n";
  if (program.Rounds()) text += "ROUNDS = True\n";
  if (program.Uses(Math::kDraws)) text += "DRAWS = True\n";
  return text + PythonDynamic(program, scope);
}

std::string PythonOutputs(const Program& program, const PythonScope& scope) {
  std::vector<std::string> items;
  for (const Var var : program.outputs) items.push_back(scope.names[var.id]);
  switch (program.nesting) {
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

std::string Print(const Program& program, Device device, bool numbered) {
  const ModuleScope scope(program, device);
  const PythonForward forward = PrintForward(program, scope, numbered);
  std::string text = "import torch\n";
  if (const std::string constants = Constants(program, scope);
      !constants.empty())
    text += "\n" + constants;
  text += CustomOpDefinitions(program);
  if (program.UsesSubclass())
    text += fmt::format("\n\n{}", SubclassDefinition(program.flavor));
  text += forward.classes + "\n\nclass M(torch.nn.Module):\n";
  if (const std::string members = forward.members + PythonState(program, scope);
      !members.empty())
    text += "    def __init__(self):\n        super().__init__()\n" + members +
            "\n";
  text += fmt::format("    def forward(self{}):\n{}        return {}\n",
                      PythonParameters(program, scope), forward.body,
                      PythonOutputs(program, scope.root));
  const std::string first = PythonInputs(program, scope, 0);
  const std::string second = PythonInputs(program, scope, 1);
  text += "\n\ndef inputs():\n" + first;
  return second == first ? text : text + "\n\ndef inputs2():\n" + second;
}

}  // namespace

std::string PrintPython(const Program& program, Device device) {
  return Print(program, device, /*numbered=*/false);
}

std::map<int, size_t> StatementsByLine(const Program& program, Device device) {
  std::istringstream text(Print(program, device, /*numbered=*/true));
  std::map<int, size_t> statements;
  std::string line;
  for (int number = 1; std::getline(text, line); ++number) {
    if (line.starts_with('#')) statements[number] = std::stoul(line.substr(1));
  }
  return statements;
}

std::string PrintOneLine(const Program& program, Device device) {
  const ModuleScope scope(program, device);
  std::vector<std::string> lines;
  lines.reserve(program.statements.size());
  for (const Statement& statement : program.statements)
    lines.push_back(PythonStatement(statement, scope.root));
  if (lines.empty())
    lines.push_back("return " + PythonOutputs(program, scope.root));
  return ReplaceAll(Join(lines, "; "), ":; ", ": ");
}

}  // namespace xf
