#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/report/finding_files.h"
#include "src/report/overview.h"
#include "src/store/folder_lock.h"
#include "src/triage/known.h"
#include "src/triage/title.h"

namespace xf {
namespace {

struct BisectArguments {
  std::string finding;
  std::vector<std::string> pythons;
  TargetFlags target;
};

// A campaign stands for its findings that are not fixed, regressions first, and
// a known list for its entries. Each fault comes with its folder.
std::vector<std::pair<Path, Fault>> FaultsOf(const Path& folder) {
  std::vector<std::pair<Path, Fault>> faults;
  if (std::filesystem::is_directory(folder / "findings")) {
    for (Overview::Finding& finding : ReadOverview(folder).findings) {
      if (finding.standing != Standing::kFixed)
        faults.emplace_back(folder / "findings" / finding.fault.id,
                            finding.fault);
    }
    if (faults.empty())
      fmt::print("{}: no finding is left to try\n", folder.string());
    return faults;
  }
  for (const Path& entry : ListFolder(folder)) {
    if (std::filesystem::exists(entry / "finding.json"))
      faults.emplace_back(entry, ReadFault(entry));
  }
  if (faults.empty()) faults.emplace_back(folder, ReadFault(folder));
  return faults;
}

// Its report then says which releases have it.
void Keep(const Path& folder, const Fault& fault) try {
  const Path parent =
      std::filesystem::absolute(folder / "").parent_path().parent_path();
  std::optional<FolderLock> lock;
  if (parent.filename() == "findings") lock.emplace(parent.parent_path());
  Fault stored = ReadFault(folder);
  stored.releases = fault.releases;
  WriteFault(folder, stored);
  if (std::filesystem::exists(folder / "report.md"))
    WriteBugReport(folder, stored);
} catch (const std::runtime_error& error) {
  fmt::print(stderr, "The answers are not kept: {}\n", error.what());
}

std::string Answer(Checker& checker, Fault& fault) {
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
  if (!verdict.skipped()) {
    Versions targets = checker.versions();
    std::erase_if(targets, [&](const auto& package) {
      return package.first != "torch" &&
             !package.first.starts_with(Lower(ProjectOf(fault)));
    });
    fault.releases[DescribeVersions(targets)] =
        SameSymptom(fault, verdict) ? "has it"
        : verdict.ok()              ? "is right"
        : verdict.refuses()         ? "refuses the program"
                                    : "fails in another way";
  }
  return fmt::format("{:<52}{}", DescribeVersions(checker.versions()) + "  ",
                     answer);
}

// One cell for each fault. One worker for each device serves them all.
std::vector<std::string> Column(CheckerOptions options,
                                std::vector<Fault>& faults, bool& broken) {
  std::set<const Pipeline*> pipelines;
  for (const Fault& fault : faults) pipelines.insert(fault.pipeline);
  options.pipelines.assign(pipelines.begin(), pipelines.end());
  options.named = false;
  std::map<Device, Checker> checkers;
  std::vector<std::string> cells;
  for (Fault& fault : faults) {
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
  std::vector<Path> folders;
  std::vector<Fault> faults;
  for (auto& [folder, fault] : FaultsOf(FindingFolder(arguments.finding))) {
    folders.push_back(folder);
    faults.push_back(std::move(fault));
  }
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
        "{}{}\n", OneLine(faults[row].title, 250),
        faults.size() > 1 ? " [" + OneLine(faults[row].id, 100) + "]" : "");
    for (size_t i = 0; i < columns.size(); ++i)
      fmt::print("  {:<{}}  {}\n", arguments.pythons[i], width,
                 columns[i][row]);
    if (folders[row].parent_path() != ShippedList())
      Keep(folders[row], faults[row]);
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
      .Option("FINDING", bisect.finding,
              "A finding, a campaign's folder or a known list")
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
