#include "src/check/interpreter.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "src/base/data.h"
#include "src/base/errors.h"
#include "src/base/process.h"
#include "src/base/text.h"

namespace xf {

std::string LibTorchOf(const Path& python) {
  constexpr const char* kScript =
      "import importlib.util as u, os\n"
      "folder = os.path.dirname(u.find_spec('torch').origin)\n"
      "print(os.path.realpath(folder + '/lib/libtorch_cpu.so'))";
  Child child([&](Channel& parent) {
    dup2(parent.fd(), STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    Exec({python, "-c", kScript});
    return 127;
  });
  // The last line, since start-up hooks may print too.
  std::string last;
  while (auto line = child.channel().Receive(Seconds(120)))
    last = *std::move(line);
  return last;
}

bool InstallIfOwn(const Path& python,
                  const std::vector<std::string>& packages) {
  if (packages.empty() || python != OwnPython()) return false;
  const FileLock lock(python.parent_path().parent_path().string() + ".lock");
  const std::string names = Join(packages, ", ");
  fmt::print(stderr,
             "exportfuzz: installing {} into the project's own environment\n",
             names);
  Child child([&](Channel&) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    std::vector<std::string> command = {python,
                                        "-I",
                                        "-m",
                                        "pip",
                                        "install",
                                        "--quiet",
                                        "--root-user-action=ignore"};
    command.insert(command.end(), packages.begin(), packages.end());
    Exec(command);
    return 127;
  });
  if (const Child::Exit exit = child.Wait();
      exit.code != 0 || exit.signal != 0) {
    throw HarnessError("pip could not install " + names);
  }
  return true;
}

}  // namespace xf
