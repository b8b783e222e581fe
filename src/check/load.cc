#include "src/check/load.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/check/module.h"
#include "src/program/python.h"
#include "src/program/text.h"

namespace xf {
namespace {

bool CallsChild(std::string_view code) {
  const size_t child = code.find("self.sub");
  const size_t after = code.find_first_not_of("0123456789", child + 8);
  return child != std::string_view::npos && after != std::string_view::npos &&
         code[after] == '(';
}

// For each line of the printed Python that is a statement, which one.
std::map<int, size_t> StatementsByLine(const Program& program, Device device) {
  // Child modules are printed first.
  std::vector<size_t> order(program.statements.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(
      order, [&](size_t i) { return program.statements[i].submodule; });
  const std::string python = PrintPython(program, device);
  std::map<int, size_t> statements;
  bool in_forward = false;
  std::string_view rest = python;
  for (int number = 1; !rest.empty() && statements.size() < order.size();
       ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const std::string_view code = Trim(line);
    if (!line.starts_with("        ")) {
      in_forward = code.starts_with("def forward(");
    } else if (in_forward && !code.starts_with("with ") &&
               !code.starts_with("return ") && !CallsChild(code)) {
      const size_t next = order[statements.size()];
      statements[number] = next;
    }
  }
  return statements;
}

Loaded Load(const Path& file, Device device, std::vector<int>& lines) {
  ParsedProgram parsed = ParseProgram(ReadFile(file), file.string());
  lines = std::move(parsed.lines);
  Evaluation evaluation = Evaluate(parsed.program, device);
  if (const auto& rejection = evaluation.rejection) {
    throw InputError(fmt::format("{}:{}: {}", file.string(),
                                 lines.at(rejection->statement),
                                 rejection->reason));
  }
  return {std::move(parsed.program), std::move(evaluation)};
}

std::vector<Result> CheckProgram(Checker& checker, const Path& file,
                                 const Pipelines& pipelines) {
  std::vector<int> lines;
  const Loaded loaded = Load(file, checker.device(), lines);
  Checked checked = checker.Check(loaded.program, loaded.evaluation, pipelines);
  if (checked.invalid)
    throw InputError(file.string() + ": " + *checked.invalid);
  // The worker's lines are those of the Python that it was sent.
  for (Result& result : checked.results) {
    std::vector<Place>& places = result.verdict.places;
    if (places.empty()) continue;
    const auto statements = StatementsByLine(loaded.program, checker.device());
    std::erase_if(places, [&](const Place& place) {
      return !statements.contains(place.line);
    });
    for (Place& place : places) {
      place.file = file;
      place.line = lines[statements.at(place.line)];
    }
  }
  return std::move(checked.results);
}

}  // namespace

Loaded LoadProgram(const Path& path, Device device) {
  std::error_code unreadable;
  const bool finding = std::filesystem::exists(path / "program.xf", unreadable);
  std::vector<int> lines;
  return Load(finding ? path / "program.xf" : path, device, lines);
}

std::vector<Result> CheckFile(Checker& checker, const Path& file) {
  return CheckFile(checker, file, checker.options().pipelines);
}

std::vector<Result> CheckFile(Checker& checker, const Path& file,
                              const Pipelines& pipelines) {
  const std::optional<Module> module = AsModule(file);
  return module ? CheckModule(checker, *module, pipelines)
                : CheckProgram(checker, file, pipelines);
}

}  // namespace xf
