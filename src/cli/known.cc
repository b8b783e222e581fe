#include "src/triage/known.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/listing_flags.h"
#include "src/program/text.h"
#include "src/triage/cause.h"
#include "src/triage/investigate.h"
#include "src/triage/title.h"

namespace xf {
namespace {

struct KnownArguments {
  std::vector<std::string> findings;
  std::string folder;  // Empty for the user's own list.
  std::string description;
  std::string link;
  std::string workaround;
  ListingFlags listing;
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
    faults.push_back(ReadFault(FindingFolder(finding)));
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
      fault.CopyNotes(earlier);
    }
    if (!arguments.description.empty())
      fault.description = arguments.description;
    if (!arguments.link.empty()) fault.link = arguments.link;
    if (!arguments.workaround.empty()) fault.workaround = arguments.workaround;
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
  bool reduce = false;
};

// The entry takes a shorter program only if that has the same evidence.
void Shorten(Fault& entry, const Verdict& verdict, Checker& checker) {
  Baseline none({}, checker.options());
  Investigation investigation({checker, none},
                              {entry.program, entry.pipeline, verdict});
  if (investigation.Confirm()) investigation.Reduce({}, [] { return false; });
  const Fault& now = investigation.fault();
  if (now.flaky || now.pipeline != entry.pipeline || now.kind != entry.kind ||
      now.signature != entry.signature ||
      EvidenceOf(now) != EvidenceOf(entry) ||
      now.program.statements.size() >= entry.program.statements.size())
    return;
  entry.program = now.program;
  entry.detail = now.detail;
  entry.node = now.node;
  entry.site = now.site;
  entry.step = now.step;
  entry.triggers.push_back(now.triggers.at(0));
}

int KnownBlameCommand(const BlameArguments& arguments) {
  const Path list = ListNamed(arguments.folder);
  const KnownFaults known = KnownFaults::Load({list});
  CheckerOptions options = arguments.target.Resolve(Use::kCampaigns);
  options.searching = arguments.reduce;
  Checker checker(options);
  checker.RequireAvailable();
  for (const auto& [id, listed] : known.faults()) {
    Fault fault = ReadFault(list / id);
    fault.title = TitleOf(fault);
    WriteFault(list / id, fault);
    if (listed.device != checker.device() ||
        !checker.Unavailable(*listed.pipeline).empty())
      continue;
    Result result = checker.Blame(fault.program, *fault.pipeline, fault.kind);
    if (!FailsAsRecorded(fault, result)) {
      fmt::print("{}\n  It does not fail as it did, and keeps its step.\n", id);
      continue;
    }
    const bool had_step =
        std::exchange(fault.step, std::move(result.step)).told();
    // Findings carry the entry's cause, so one that rests on a step stays.
    if (!had_step && fault.step.told()) fault.cause = CauseOf(fault);
    if (arguments.reduce && fault.program.statements.size() > 1) {
      Shorten(fault, result.verdict, checker);
      WriteFile(list / id / "program.xf", FormatProgram(fault.program));
    }
    fault.title = TitleOf(fault);
    WriteFault(list / id, fault);
    fmt::print("{}\n  {}\n", id, OneLine(DescribeCause(fault), 300));
  }
  return 0;
}

int KnownListCommand(const KnownArguments& arguments) {
  std::vector<std::string> others;
  if (!arguments.folder.empty()) others.push_back(arguments.folder);
  const KnownFaults known = KnownFaults::Load(KnownFolders(others));
  std::vector<const Fault*> faults;
  for (const auto& [id, fault] : known.faults()) faults.push_back(&fault);
  arguments.listing.Print(faults);
  return 0;
}

}  // namespace

std::vector<Path> KnownFolders(const std::vector<std::string>& others) {
  std::vector<Path> folders = {ShippedList()};
  if (std::filesystem::exists(OwnList())) folders.push_back(OwnList());
  folders.insert(folders.end(), others.begin(), others.end());
  return folders;
}

Path FindingFolder(const Path& finding) {
  namespace fs = std::filesystem;
  if (fs::is_regular_file(finding)) return fs::absolute(finding).parent_path();
  std::vector<Path> places = KnownFolders({});
  places.insert(places.begin(), {"", Path(kDefaultFolder) / "findings"});
  const auto place = std::ranges::find_if(
      places, [&](const Path& each) { return fs::exists(each / finding); });
  return place == places.end() ? finding : *place / finding;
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
  add.Option("--workaround", added.workaround, "What a model can do about it");
  const Command blame =
      known.Add("blame", "Find the step at fault for each entry of your list");
  BlameArguments& blamed = blame.Runs(KnownBlameCommand);
  blame.Option("--known", blamed.folder, "Take this folder instead")
      .Takes("DIR");
  blame.Switch("--reduce", blamed.reduce, "Reduce their programs again too");
  blamed.target.Declare(blame);
  const Command list =
      known.Add("list", "Print the known faults, the most urgent first");
  KnownArguments& listed = list.Runs(KnownListCommand);
  list.Option("--known", listed.folder, "Also those in this folder")
      .Takes("DIR");
  listed.listing.Declare(list);
}

}  // namespace xf
