#include <fmt/format.h>

#include <algorithm>

#include "src/base/json.h"
#include "src/check/load.h"
#include "src/cli/commands.h"

namespace xf {
namespace {

struct CheckArguments {
  TargetFlags target;
  std::vector<std::string> files;
  bool json = false;
};

// A folder stands for the programs and modules in it.
void Expand(const Path& path, bool named, std::vector<Path>& files) {
  if (std::filesystem::is_directory(path)) {
    if (!named && std::filesystem::is_symlink(path)) return;
    for (const Path& entry : ListFolder(path)) Expand(entry, false, files);
  } else if (named || path.extension() == ".xf" || path.extension() == ".py") {
    files.push_back(path);
  }
}

void PrintJson(const Path& file, const std::vector<Result>& checked,
               const Versions& versions) {
  Json results = Json::array();
  for (const Result& result : checked) {
    results.push_back({{"pipeline", result.pipeline->name},
                       {"verdict", kOutcomeName(result.verdict.outcome)},
                       {"kind", kKindName(result.verdict.kind)},
                       {"detail", result.verdict.detail}});
  }
  fmt::print("{}\n", Dump({{"file", file.string()},
                           {"results", results},
                           {"versions", versions}}));
}

void PrintTable(const Path& file, const std::vector<Result>& checked) {
  fmt::print("{}\n", file.string());
  for (const Result& result : checked) {
    const Verdict& verdict = result.verdict;
    fmt::print(
        "  {:<14}{}{}{}\n", result.pipeline->name,
        kOutcomeName(verdict.outcome),
        verdict.differs() ? fmt::format(" ({})", kKindName(verdict.kind)) : "",
        verdict.detail.empty() ? "" : ": " + verdict.detail);
  }
}

int CheckCommand(const CheckArguments& arguments) {
  Checker checker(arguments.target.Resolve(Use::kAlways));
  if (checker.device() != Device::kCpu) checker.worker();
  int code = 0;
  const auto complain = [&](const std::string& message) {
    fmt::print(stderr, "{}\n", message);
    code = 2;
  };
  std::vector<Path> files;
  for (const std::string& name : arguments.files) {
    const size_t before = files.size();
    Expand(name, true, files);
    if (files.size() == before)
      complain(name + ": the folder holds no .xf or .py file");
  }
  for (const Path& file : files) {
    try {
      const std::vector<Result> checked = CheckFile(checker, file);
      if (arguments.json) {
        PrintJson(file, checked, checker.versions());
      } else {
        PrintTable(file, checked);
      }
      std::fflush(stdout);
      const auto differs = [](const Result& result) {
        return result.verdict.differs();
      };
      if (std::ranges::any_of(checked, differs)) code = std::max(code, 1);
    } catch (const InputError& error) {
      complain(error.what());
    }
  }
  return code;
}

}  // namespace

void AddCheck(Command root) {
  const Command command =
      root.Add("check", "Check .xf programs and .py modules");
  CheckArguments& check = command.Runs(CheckCommand);
  command
      .Option("FILE", check.files, "Files or folders. A .py file is executed")
      .Required();
  command.Switch("--json", check.json, "Print a line of JSON for each file");
  check.target.Declare(command);
}

}  // namespace xf
