#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/report/finding_files.h"
#include "src/report/overview.h"
#include "src/triage/identity.h"

namespace xf {
namespace {

struct BisectArguments {
  std::string finding;
  std::vector<std::string> pythons;
  TargetFlags target;
};

// A campaign stands for its findings that are not fixed, regressions first.
std::vector<Fault> FaultsOf(const Path& folder) {
  if (!std::filesystem::is_directory(folder / "findings"))
    return {ReadFault(folder)};
  std::vector<Fault> faults;
  for (Overview::Finding& finding : ReadOverview(folder).findings) {
    if (finding.standing != Standing::kFixed)
      faults.push_back(std::move(finding.fault));
  }
  if (faults.empty())
    fmt::print("{}: no finding is left to try\n", folder.string());
  return faults;
}

std::string Answer(Checker& checker, const Fault& fault) {
  const Verdict verdict =
      checker.CheckOne(fault.program, *fault.pipeline).verdict;
  std::string answer(kOutcomeName(verdict.outcome));
  if (verdict.differs()) {
    answer +=
        fmt::format(" ({}{})", kKindName(verdict.kind),
                    SameSymptom(fault, verdict) ? "" : ", in another way");
  } else if (!verdict.detail.empty()) {
    answer += ": " + OneLine(verdict.detail, 100);
  }
  return fmt::format("{:<52}{}", DescribeVersions(checker.versions()) + "  ",
                     answer);
}

// One cell for each fault. One worker for each device serves them all.
std::vector<std::string> Column(CheckerOptions options,
                                const std::vector<Fault>& faults,
                                bool& broken) {
  std::set<const Pipeline*> pipelines;
  for (const Fault& fault : faults) pipelines.insert(fault.pipeline);
  options.pipelines.assign(pipelines.begin(), pipelines.end());
  options.named = false;
  std::map<Device, Checker> checkers;
  std::vector<std::string> cells;
  for (const Fault& fault : faults) {
    options.device = fault.device;
    try {
      Checker& checker =
          checkers.try_emplace(fault.device, options).first->second;
      checker.RequireAvailable();
      cells.push_back(Answer(checker, fault));
    } catch (const InputError& error) {
      cells.push_back("skipped: " + OneLine(error.what(), 200));
    } catch (const HarnessError& error) {
      broken = true;
      cells.resize(faults.size(), "broken: " + OneLine(error.what(), 200));
      break;
    }
  }
  return cells;
}

int BisectCommand(const BisectArguments& arguments) {
  const std::vector<Fault> faults = FaultsOf(arguments.finding);
  std::vector<CheckerOptions> environments;
  size_t width = 0;
  for (const std::string& python : arguments.pythons) {
    environments.push_back(TargetFlags{
        .python = python,
        .pipelines = environments.empty() ? arguments.target.pipelines : ""}
                               .Resolve(Use::kAlways));
    width = std::max(width, python.size());
  }
  bool broken = false;
  std::vector<std::vector<std::string>> columns;
  columns.reserve(environments.size());
  for (const CheckerOptions& options : environments)
    columns.push_back(Column(options, faults, broken));
  for (size_t row = 0; row < faults.size(); ++row) {
    fmt::print(
        "{}{}\n", OneLine(faults[row].title, 200),
        faults.size() > 1 ? " [" + OneLine(faults[row].id, 100) + "]" : "");
    for (size_t i = 0; i < columns.size(); ++i)
      fmt::print("  {:<{}}  {}\n", arguments.pythons[i], width,
                 columns[i][row]);
  }
  return broken ? 3 : 0;
}

}  // namespace

void AddBisect(Command root) {
  const Command command = root.Add(
      "bisect",
      "Try a finding, or all of a campaign's, in several environments");
  BisectArguments& bisect = command.Runs(BisectCommand);
  command
      .Option("FINDING", bisect.finding, "A finding's folder, or a campaign's")
      .Required();
  command
      .Option("--python", bisect.pythons,
              "An interpreter; give one for each environment")
      .Takes("PATH")
      .Required()
      .OneValueEachTime();
  bisect.target.DeclarePipelines(command,
                                 "Those of the findings that are not built in");
}

}  // namespace xf
