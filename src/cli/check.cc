#include <fmt/format.h>

#include <algorithm>

#include "src/base/json.h"
#include "src/check/account.h"
#include "src/check/arguments.h"
#include "src/check/load.h"
#include "src/cli/commands.h"
#include "src/cli/model_flags.h"

namespace xf {
namespace {

struct CheckArguments {
  TargetFlags target;
  std::vector<std::string> files;
  ModelFlags model;
  bool json = false;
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
  if (!verdict.notes.empty()) json["notes"] = verdict.notes;
  if (const std::string advice = Advice(verdict); !advice.empty())
    json["advice"] = advice;
  return json;
}

// Returns whether it differs.
bool CheckAndPrint(Checker& checker, const Path& file, bool json) {
  const std::vector<Result> checked = CheckFile(checker, file);
  if (json) {
    Json results = Json::array();
    for (const Result& result : checked) results.push_back(ToJson(result));
    fmt::print("{}\n", Dump({{"file", file.string()},
                             {"results", results},
                             {"versions", checker.versions()}}));
  } else {
    fmt::print("{}\n{}", file.string(), Account(checked));
  }
  std::fflush(stdout);
  return std::ranges::any_of(checked, &Verdict::differs, &Result::verdict);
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
  if (checker.device() != Device::kCpu) checker.worker();
  for (const Path& file : files) {
    go_on_after([&] {
      if (CheckAndPrint(checker, file, arguments.json))
        code = std::max(code, 1);
    });
  }
  return code;
}

}  // namespace

void AddCheck(Command root) {
  const Command command =
      root.Add("check", "Check .xf programs and .py modules");
  CheckArguments& check = command.Runs(CheckCommand);
  command
      .Option("FILE", check.files,
              "Files, folders or FILE.py:NAME. A .py file is executed")
      .Required();
  command.Switch("--json", check.json, "Print a line of JSON for each file");
  check.model.Declare(command);
  check.target.Declare(command);
}

}  // namespace xf
