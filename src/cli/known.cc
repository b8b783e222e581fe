#include "src/triage/known.h"

#include <fmt/format.h>

#include <cstdlib>

#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/program/text.h"
#include "src/triage/cause.h"

namespace xf {
namespace {

struct KnownArguments {
  std::vector<std::string> findings;
  std::string folder;  // Empty for the user's own list.
  std::string description;
  std::string link;
};

Path OwnList() {
  const char* data = std::getenv("XDG_DATA_HOME");
  const char* home = std::getenv("HOME");
  const Path root = data != nullptr && *data != '\0'
                        ? Path(data)
                        : Path(home != nullptr ? home : ".") / ".local/share";
  return root / "exportfuzz/known";
}

Path ListNamed(const std::string& folder) {
  return folder.empty() ? OwnList() : Path(folder);
}

int KnownAddCommand(const KnownArguments& arguments) {
  const Path list = ListNamed(arguments.folder);
  std::vector<Fault> faults;
  faults.reserve(arguments.findings.size());
  for (const std::string& finding : arguments.findings)
    faults.push_back(ReadFault(finding));
  for (Fault& fault : faults) {
    const Path folder =
        list / FirstFree(fault.id, [&](const std::string& id) {
          return std::filesystem::exists(list / id / "finding.json") &&
                 !SameEntry(ReadFault(list / id), fault);
        });
    if (std::filesystem::exists(folder / "finding.json")) {
      const Fault earlier = ReadFault(folder);
      // Adding a fault again brings its new triggers, and keeps what was
      // written.
      Absorb(fault, earlier);
      if (!earlier.description.empty()) fault.description = earlier.description;
      if (!earlier.link.empty()) fault.link = earlier.link;
      fault.label = earlier.label;
    }
    if (!arguments.description.empty())
      fault.description = arguments.description;
    if (!arguments.link.empty()) fault.link = arguments.link;
    fault.known = true;
    fault.hits = 0;
    // Hidden until it is whole, since half an entry would stop every campaign.
    const Path draft = std::filesystem::exists(folder)
                           ? folder
                           : list / ("." + folder.filename().string());
    WriteFile(draft / "program.xf", FormatProgram(fault.program));
    WriteFault(draft, fault);
    std::filesystem::rename(draft, folder);
    fmt::print("added {}\n", folder.string());
  }
  return 0;
}

struct BlameArguments {
  TargetFlags target;
  std::string folder;
};

int KnownBlameCommand(const BlameArguments& arguments) {
  const Path list = ListNamed(arguments.folder);
  const KnownFaults known = KnownFaults::Load({list});
  Checker checker(arguments.target.Resolve(Use::kCampaigns));
  checker.RequireAvailable();
  for (const auto& [id, listed] : known.faults()) {
    if (listed.device != checker.device() ||
        !checker.Unavailable(*listed.pipeline).empty())
      continue;
    Fault fault = ReadFault(list / id);
    Result result = checker.Blame(fault.program, *fault.pipeline, fault.kind);
    if (!FailsAsRecorded(fault, result)) {
      fmt::print("{}\n  It does not fail as it did, and is left as it is.\n",
                 id);
      continue;
    }
    const bool had_step =
        std::exchange(fault.step, std::move(result.step)).told();
    // Findings carry the entry's cause, so one that rests on a step stays.
    if (!had_step && fault.step.told()) fault.cause = CauseOf(fault);
    WriteFault(list / id, fault);
    fmt::print("{}\n  {}\n", id, OneLine(DescribeCause(fault), 300));
  }
  return 0;
}

int KnownListCommand(const KnownArguments& arguments) {
  std::vector<std::string> others;
  if (!arguments.folder.empty()) others.push_back(arguments.folder);
  const KnownFaults known = KnownFaults::Load(KnownFolders(others));
  for (const auto& [id, fault] : known.faults()) {
    fmt::print(
        "{}{}\n  {}\n", id,
        fault.label == Label::kFault
            ? ""
            : fmt::format(" ({})", kLabelName(fault.label)),
        OneLine(fault.description.empty() ? fault.title : fault.description,
                300));
  }
  return 0;
}

}  // namespace

std::vector<Path> KnownFolders(const std::vector<std::string>& others) {
  std::vector<Path> folders = {ShippedList()};
  if (std::filesystem::exists(OwnList())) folders.push_back(OwnList());
  folders.insert(folders.end(), others.begin(), others.end());
  return folders;
}

void AddKnown(Command root) {
  const Command known = root.Add("known", "Keep the list of known faults");
  const Command add = known.Add("add", "Add findings to your list");
  KnownArguments& added = add.Runs(KnownAddCommand);
  add.Option("FINDING", added.findings, "Findings' folders").Required();
  add.Option("--known", added.folder, "Add to this folder instead")
      .Takes("DIR");
  add.Option("--description", added.description, "The cause, in your words");
  add.Option("--link", added.link, "The upstream report");
  const Command blame =
      known.Add("blame", "Find the step at fault for each entry of your list");
  BlameArguments& blamed = blame.Runs(KnownBlameCommand);
  blame.Option("--known", blamed.folder, "Take this folder instead")
      .Takes("DIR");
  blamed.target.Declare(blame);
  const Command list = known.Add("list", "Print the known faults");
  list.Option("--known", list.Runs(KnownListCommand).folder,
              "Also those in this folder")
      .Takes("DIR");
}

}  // namespace xf
