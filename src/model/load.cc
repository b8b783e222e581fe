#include "src/model/load.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/model/module.h"
#include "src/program/python.h"
#include "src/program/text.h"

namespace xf {
namespace {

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
      return place.file != "program.py" || !statements.contains(place.line);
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

std::vector<BaselineResult> CompareFile(Baseline& baseline, const Path& file,
                                        const std::vector<Result>& results) {
  std::vector<BaselineResult> comparisons(results.size());
  Pipelines asked;
  for (size_t i = 0; i < results.size(); ++i) {
    if (!baseline.Runs(*results[i].pipeline)) continue;
    if (results[i].verdict.symptom() == Kind::kNone) {
      comparisons[i].change = Change::kNone;
    } else {
      asked.push_back(results[i].pipeline);
    }
  }
  if (asked.empty()) return comparisons;
  std::vector<Result> answers;
  try {
    answers = CheckFile(baseline.checker(), file, asked);
  } catch (const InputError& error) {
    // The file may use what only the newer build has.
    for (const Pipeline* pipeline : asked)
      answers.push_back(
          {.pipeline = pipeline, .verdict = Verdict::Skipped(error.what())});
  }
  for (const Result& answer : answers) {
    const auto now =
        std::ranges::find(results, answer.pipeline, &Result::pipeline);
    comparisons[now - results.begin()] = {
        ChangeBetween(answer.verdict, now->verdict), answer.verdict};
  }
  return comparisons;
}

}  // namespace xf
