#include "src/check/load.h"

#include <fmt/format.h>

#include "src/base/errors.h"
#include "src/program/text.h"

namespace xf {

Loaded LoadProgram(const Path& file, Device device) {
  ParsedProgram parsed = ParseProgram(ReadFile(file), file.string());
  Evaluation evaluation = Evaluate(parsed.program, device);
  if (const auto& rejection = evaluation.rejection) {
    throw InputError(fmt::format("{}:{}: {}", file.string(),
                                 parsed.lines.at(rejection->statement),
                                 rejection->reason));
  }
  return {std::move(parsed.program), std::move(evaluation)};
}

std::vector<Result> CheckFile(Checker& checker, const Path& file) {
  return CheckFile(checker, file, checker.options().pipelines);
}

std::vector<Result> CheckFile(Checker& checker, const Path& file,
                              const Pipelines& pipelines) {
  Checked checked;
  if (file.extension() == ".py") {
    std::string source = ReadFile(file);
    if (source.starts_with("\xEF\xBB\xBF")) source.erase(0, 3);
    checked = checker.CheckModule(source, file, pipelines);
  } else {
    const Loaded loaded = LoadProgram(file, checker.device());
    checked = checker.Check(loaded.program, loaded.evaluation, pipelines);
  }
  if (checked.invalid)
    throw InputError(file.string() + ": " + *checked.invalid);
  return std::move(checked.results);
}

}  // namespace xf
