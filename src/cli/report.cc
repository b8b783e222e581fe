#include <fmt/format.h>

#include "src/cli/commands.h"
#include "src/report/reports.h"

namespace xf {
namespace {

struct ReportArguments {
  std::string folder = kDefaultFolder;
};

int ReportCommand(const ReportArguments& arguments) {
  WriteReports(arguments.folder);
  for (const char* name : {kPageFile, kJUnitFile, kMarkdownFile})
    fmt::print("{}\n", (Path(arguments.folder) / name).string());
  return 0;
}

}  // namespace

void AddReport(Command root) {
  const Command command = root.Add(
      "report", "Write a campaign's HTML page, JUnit XML and Markdown summary");
  command
      .Option("DIR", command.Runs(ReportCommand).folder,
              "The campaign's folder")
      .ShowsDefault();
}

}  // namespace xf
