// The commands. Each declares its flags in the file that is named after it.

#ifndef EXPORTFUZZ_SRC_CLI_COMMANDS_H_
#define EXPORTFUZZ_SRC_CLI_COMMANDS_H_

#include <string>
#include <vector>

#include "src/cli/command.h"
#include "src/cli/target_flags.h"

namespace xf {

inline constexpr const char* kDefaultFolder = "exportfuzz-out";

// The built-in list, the user's own if there is one, then `others`.
std::vector<Path> KnownFolders(const std::vector<std::string>& others);

// A finding may be given as its folder, a file in that, or its id in the
// default campaign or on a known list.
Path FindingFolder(const Path& finding);

void AddRun(Command root);
void AddSweep(Command root);
void AddCheck(Command root);
void AddReduce(Command root);
void AddReport(Command root);
void AddMerge(Command root);
void AddPromote(Command root);
void AddVerify(Command root);
void AddKnown(Command root);
void AddBisect(Command root);
void AddBench(Command root);
void AddDashboard(Command root);
void AddDoctor(Command root);
void AddPrint(Command root);
void AddOps(Command root);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CLI_COMMANDS_H_
