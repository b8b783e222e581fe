#include <fmt/format.h>

#include "src/cli/commands.h"
#include "src/cli/listing_flags.h"
#include "src/report/overview.h"
#include "src/report/reports.h"

namespace xf {
namespace {

struct ReportArguments {
  std::string folder = kDefaultFolder;
  ListingFlags listing;
};

int ReportCommand(const ReportArguments& arguments) {
  WriteReports(arguments.folder);
  const Overview overview = ReadOverview(arguments.folder);
  std::vector<const Fault*> open;
  for (const Overview::Finding& finding : overview.findings) {
    if (NeedsAttention(finding.standing)) open.push_back(&finding.fault);
  }
  if (!open.empty()) arguments.listing.Print(open);
  if (arguments.listing.json) return 0;
  for (const char* name : {kPageFile, kJUnitFile, kMarkdownFile})
    fmt::print("{}\n", (Path(arguments.folder) / name).string());
  return 0;
}

}  // namespace

void AddReport(Command root) {
  const Command command = root.Add(
      "report", "List a campaign's open findings, and write its reports again");
  ReportArguments& report = command.Runs(ReportCommand);
  command.Option("DIR", report.folder, "The campaign's folder").ShowsDefault();
  report.listing.Declare(command);
}

}  // namespace xf
