// `bazel run //bench -- ARGS` is `exportfuzz bench ARGS`, in the caller's
// folder. With no arguments it runs every benchmark.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "src/base/data.h"
#include "src/base/process.h"

int main(int argc, char** argv) {
  // Past the links, where the binary has its own files beside it.
  std::error_code missing;
  std::vector<std::string> command = {
      std::filesystem::canonical(xf::DataPath("src/cli/exportfuzz"), missing),
      "bench"};
  command.insert(command.end(), argv + 1, argv + argc);
  if (argc == 1) command.emplace_back("--out=exportfuzz-out/bench.json");
  const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
  if (folder == nullptr || chdir(folder) == 0) xf::Exec(command);
  std::perror("bench: cannot start exportfuzz");
  return 3;
}
