#include <fmt/format.h>

#include <algorithm>

#include "src/base/json.h"
#include "src/cli/commands.h"
#include "src/cli/model_flags.h"
#include "src/model/arguments.h"
#include "src/model/expectations.h"
#include "src/model/format_results.h"
#include "src/model/load.h"
#include "src/report/finding_files.h"
#include "src/target/baseline.h"

namespace xf {
namespace {

struct CheckArguments {
  TargetFlags target;
  std::vector<std::string> files;
  ModelFlags model;
  bool json = false;
  bool traceback = false;
};

Json ToJson(const Result& result) {
  const Verdict& verdict = result.verdict;
  Json json = {{"pipeline", result.pipeline->name},
               {"verdict", kOutcomeName(verdict.outcome)},
               {"kind", kKindName(verdict.kind)},
               {"detail", LocatedDetail(verdict)}};
  for (const Place& place : verdict.places) {
    json["places"].push_back({{"file", place.file},
                              {"line", place.line},
                              {"code", place.code},
                              {"library", place.library}});
  }
  if (!verdict.submodule.empty()) json["submodule"] = verdict.submodule;
  if (!verdict.traceback.empty()) json["traceback"] = verdict.traceback;
  if (!verdict.notes.empty()) json["notes"] = verdict.notes;
  if (const std::string advice = Advice(verdict); !advice.empty())
    json["advice"] = advice;
  return json;
}

std::string FormatRegressions(const std::vector<Result>& results,
                              const std::vector<BaselineResult>& against,
                              Baseline& baseline) {
  std::string rows;
  for (size_t i = 0; i < results.size(); ++i) {
    const Pipeline& pipeline = *results[i].pipeline;
    if (against[i].regression()) {
      rows += fmt::format("  {:<14}REGRESSION: it was {}\n", pipeline.name,
                          against[i].before.Words());
    } else if (!against[i].known()) {
      rows += fmt::format("  {:<14}not compared: {}\n", pipeline.name,
                          baseline.checker().Unavailable(pipeline));
    }
  }
  return fmt::format("\n  Against the baseline ({}):{}",
                     DescribeVersions(baseline.versions()),
                     rows.empty() ? " no regression\n" : "\n" + rows);
}

// Returns whether it differs or, if there is a baseline, has a regression.
bool CheckAndPrint(Checker& checker, Baseline& baseline, const Path& file,
                   const CheckArguments& arguments) {
  std::vector<Result> checked = CheckFile(checker, file);
  for (Result& result : checked) {
    if (!arguments.traceback) result.verdict.traceback.clear();
  }
  const std::vector<BaselineResult> against =
      CompareFile(baseline, file, checked);
  if (arguments.json) {
    Json line = {{"file", file.string()},
                 {"results", Json::array()},
                 {"versions", checker.versions()}};
    for (size_t i = 0; i < checked.size(); ++i) {
      line["results"].push_back(ToJson(checked[i]));
      if (baseline.given()) {
        line["results"].back()["regression"] =
            against[i].known() ? Json(against[i].regression()) : Json();
      }
    }
    if (baseline.given()) line["baseline"] = baseline.versions();
    fmt::print("{}\n", Dump(line));
  } else {
    fmt::print(
        "{}\n{}{}", file.string(), FormatResults(checked),
        baseline.given() ? FormatRegressions(checked, against, baseline) : "");
  }
  std::fflush(stdout);
  return baseline.given()
             ? std::ranges::any_of(against, &BaselineResult::regression)
             : std::ranges::any_of(checked, &Verdict::differs,
                                   &Result::verdict);
}

int CheckCommand(const CheckArguments& arguments) {
  CheckerOptions options = arguments.target.Resolve(Use::kAlways);
  options.diagnose = true;

  int code = 0;
  const auto go_on_after = [&](const auto& step) {
    try {
      step();
    } catch (const InputError& error) {
      fmt::print(stderr, "{}\n", error.what());
      code = 2;
    }
  };
  std::vector<Path> files;
  for (const std::string& name : arguments.files) {
    go_on_after(
        [&] { std::ranges::move(FilesOf(name), std::back_inserter(files)); });
  }
  arguments.model.Apply(arguments.target, files, options);

  Checker checker(options);
  Baseline baseline(arguments.target.BaselinePython(), options);
  if (checker.device() != Device::kCpu) checker.worker();
  bool any_checked = false;
  for (const Path& file : files) {
    go_on_after([&] {
      if (CheckAndPrint(checker, baseline, file, arguments))
        code = std::max(code, 1);
      any_checked = true;
    });
  }
  // This comes last, so that the pipelines that do run still show their
  // verdicts.
  if (any_checked) {
    checker.RequireAvailable();
    baseline.RequireHealthy(options.pipelines);
  }
  return code;
}

}  // namespace

void AddCheck(Command root) {
  const Command command = root.Add(
      "check", "Check .xf programs, .py modules and saved .pt2 programs");
  CheckArguments& check = command.Runs(CheckCommand);
  command
      .Option("FILE", check.files,
              "Files, folders or FILE.py:NAME. A .py or .pt2 file is executed")
      .Required();
  command.Switch("--json", check.json, "Print a line of JSON for each file");
  command.Switch("--traceback", check.traceback,
                 "Show the whole traceback of each error");
  check.model.Declare(command);
  check.target.Declare(command);
  check.target.DeclareBaseline(command);
}

}  // namespace xf
