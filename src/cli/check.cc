#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "src/base/json.h"
#include "src/check/account.h"
#include "src/check/arguments.h"
#include "src/check/load.h"
#include "src/check/module.h"
#include "src/cli/commands.h"

namespace xf {
namespace {

struct CheckArguments {
  TargetFlags target;
  std::vector<std::string> files;
  Tolerance tolerance;
  bool json = false;
};

// A real model needs several times its own size, and runs alone.
size_t MemoryForModels() {
  size_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (size_t container = 0;
      std::ifstream("/sys/fs/cgroup/memory.max") >> container) {
    bytes = std::min(bytes, container);
  }
  return std::max(CheckerOptions().memory_limit_mb, (bytes >> 20) / 4 * 3);
}

void RequireTolerance(const char* flag, std::optional<double> value) {
  if (value && !(std::isfinite(*value) && *value >= 0)) {
    throw InputError(
        fmt::format("{} {}: expected a number, 0 or more", flag, *value));
  }
}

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
  RequireTolerance("--rtol", arguments.tolerance.rtol);
  RequireTolerance("--atol", arguments.tolerance.atol);
  options.tolerance = arguments.tolerance;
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
  const auto is_module = [](const Path& f) { return AsModule(f).has_value(); };
  if (!arguments.target.memory_limit_mb &&
      std::ranges::any_of(files, is_module))
    options.memory_limit_mb = MemoryForModels();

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
  command.Option("--rtol", check.tolerance.rtol,
                 "Relative tolerance for .py modules; by default by dtype");
  command.Option("--atol", check.tolerance.atol,
                 "Absolute tolerance; by default by dtype and magnitude");
  check.target.Declare(command);
}

}  // namespace xf
