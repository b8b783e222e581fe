// The commands. Each is parsed into its own arguments by main.cc, returns its
// exit code, and throws InputError for 2 and HarnessError for 3.

#ifndef EXPORTFUZZ_SRC_CLI_COMMANDS_H_
#define EXPORTFUZZ_SRC_CLI_COMMANDS_H_

#include <optional>
#include <string>
#include <vector>

#include "src/cli/target_flags.h"

namespace xf {

inline constexpr const char* kDefaultFolder = "exportfuzz-out";

struct RunArguments {
  TargetFlags target;
  std::string time;
  std::optional<int64_t> programs;
  std::string out = kDefaultFolder;
  std::optional<uint64_t> seed;
  int jobs = 0;  // 0 for one on each core.
  std::string fail_on;
  bool no_known = false;
  std::vector<std::string> known;
};
int RunCommand(const RunArguments& arguments);

struct CheckArguments {
  TargetFlags target;
  std::vector<std::string> files;
  bool json = false;
};
int CheckCommand(const CheckArguments& arguments);

struct ReduceArguments {
  TargetFlags target;
  std::string file;
  std::string out = kDefaultFolder;
};
int ReduceCommand(const ReduceArguments& arguments);

struct DoctorArguments {
  TargetFlags target;
  bool json = false;
};
int DoctorCommand(const DoctorArguments& arguments);

struct BisectArguments {
  std::string finding;
  std::vector<std::string> pythons;
};
int BisectCommand(const BisectArguments& arguments);

struct KnownArguments {
  std::vector<std::string> findings;
  std::string folder;  // Empty for the user's own list.
  std::string description;
  std::string link;
};
int KnownAddCommand(const KnownArguments& arguments);
int KnownListCommand(const KnownArguments& arguments);

// The built-in list, the user's own if there is one, then `others`.
std::vector<Path> KnownFolders(const std::vector<std::string>& others);

struct PrintArguments {
  TargetFlags target;
  std::vector<std::string> files;
  std::string out;  // If set, a bundle for a machine with only PyTorch.
  int programs = 0;
  uint64_t seed = 0;
};
int PrintCommand(const PrintArguments& arguments);

int OpsCommand();

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CLI_COMMANDS_H_
