#include "src/store/merge.h"

#include "src/cli/commands.h"
#include "src/cli/conclude.h"
#include "src/report/reports.h"

namespace xf {
namespace {

struct MergeArguments {
  std::vector<std::string> folders;
  std::string out = kDefaultFolder;
  std::string fail_on;
};

int MergeCommand(const MergeArguments& arguments) {
  const std::optional<Question> gate = GateOf(arguments.fail_on);
  return Conclude(Merge({arguments.folders.begin(), arguments.folders.end()},
                        arguments.out, gate, WriteReports),
                  arguments.out, gate.has_value());
}

}  // namespace

void AddMerge(Command root) {
  const Command command =
      root.Add("merge", "Join campaigns from several machines");
  MergeArguments& merge = command.Runs(MergeCommand);
  command
      .Option("DIR", merge.folders, "Campaigns' folders, which are only read")
      .Required();
  command
      .Option("--out", merge.out,
              "The joined campaign; added to if it holds one")
      .Takes("DIR")
      .ShowsDefault();
  DeclareFailOn(command, merge.fail_on, "never");
}

}  // namespace xf
