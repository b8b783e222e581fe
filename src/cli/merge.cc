#include "src/store/merge.h"

#include "src/cli/commands.h"
#include "src/cli/conclude.h"

namespace xf {
namespace {

struct MergeArguments {
  std::vector<std::string> folders;
  std::string out = kDefaultFolder;
  std::string fail_on;
};

int MergeCommand(const MergeArguments& arguments) {
  return Conclude(Merge({arguments.folders.begin(), arguments.folders.end()},
                        arguments.out, arguments.fail_on == kOnRegression),
                  arguments.out, arguments.fail_on);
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
  DeclareFailOn(command, merge.fail_on);
}

}  // namespace xf
