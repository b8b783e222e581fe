#include "src/triage/known.h"

#include <fmt/format.h>

#include <cstdlib>

#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/program/text.h"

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

int KnownAddCommand(const KnownArguments& arguments) {
  const Path list =
      arguments.folder.empty() ? OwnList() : Path(arguments.folder);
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
    WriteFile(draft / "finding.json", FaultJson(fault));
    std::filesystem::rename(draft, folder);
    fmt::print("added {}\n", folder.string());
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
  const Command list = known.Add("list", "Print the known faults");
  list.Option("--known", list.Runs(KnownListCommand).folder,
              "Also those in this folder")
      .Takes("DIR");
}

}  // namespace xf
