#include <fmt/format.h>

#include <algorithm>

#include "src/base/json.h"
#include "src/check/load.h"
#include "src/cli/commands.h"

namespace xf {
namespace {

// A folder stands for the programs and modules in it.
void Expand(const Path& path, bool named, std::vector<Path>& files) {
  if (std::filesystem::is_directory(path)) {
    if (!named && std::filesystem::is_symlink(path)) return;
    for (const Path& entry : ListFolder(path)) Expand(entry, false, files);
  } else if (named || path.extension() == ".xf" || path.extension() == ".py") {
    files.push_back(path);
  }
}

Checked CheckFile(Checker& checker, const Path& file) {
  const Pipelines& pipelines = checker.options().pipelines;
  Checked checked;
  if (file.extension() == ".py") {
    std::string source = ReadFile(file);
    if (source.starts_with("\xEF\xBB\xBF")) source.erase(0, 3);
    checked = checker.CheckModule(source, file, pipelines);
  } else {
    const Loaded loaded = LoadProgram(file, checker.device());
    checked = checker.Check(loaded.program, loaded.evaluation, pipelines);
  }
  if (checked.invalid) throw InputError(file.string() + ": " + *checked.invalid);
  return checked;
}

void PrintJson(const Path& file, const Checked& checked, const Versions& versions) {
  Json results = Json::array();
  for (const Result& result : checked.results) {
    results.push_back({{"pipeline", result.pipeline->name},
                       {"verdict", kOutcomeName(result.verdict.outcome)},
                       {"kind", kKindName(result.verdict.kind)},
                       {"detail", result.verdict.detail}});
  }
  fmt::print("{}\n", Dump({{"file", file.string()}, {"results", results}, {"versions", versions}}));
}

void PrintTable(const Path& file, const Checked& checked) {
  fmt::print("{}\n", file.string());
  for (const Result& result : checked.results) {
    const Verdict& verdict = result.verdict;
    fmt::print("  {:<14}{}{}{}\n", result.pipeline->name, kOutcomeName(verdict.outcome),
               verdict.differs() ? fmt::format(" ({})", kKindName(verdict.kind)) : "",
               verdict.detail.empty() ? "" : ": " + verdict.detail);
  }
}

}  // namespace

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
    if (files.size() == before) complain(name + ": the folder holds no .xf or .py file");
  }
  for (const Path& file : files) {
    try {
      const Checked checked = CheckFile(checker, file);
      if (arguments.json) {
        PrintJson(file, checked, checker.versions());
      } else {
        PrintTable(file, checked);
      }
      std::fflush(stdout);
      const auto differs = [](const Result& result) { return result.verdict.differs(); };
      if (std::ranges::any_of(checked.results, differs)) code = std::max(code, 1);
    } catch (const InputError& error) {
      complain(error.what());
    }
  }
  return code;
}

}  // namespace xf
