#include "src/base/data.h"

#include <cstdlib>

namespace xf {
namespace {

// The launcher of an installed wheel names its interpreter, and shows the
// loader where LibTorch is. Children get the environment as the user had it,
// since a worker may run on another PyTorch.
Path TakeOverFromLauncher() {
  const char* python = std::getenv("XF_LAUNCHER_PYTHON");
  if (python == nullptr) return {};
  const Path launcher = python;
  if (const char* users = std::getenv("XF_USERS_LIBRARY_PATH")) {
    setenv("LD_LIBRARY_PATH", users, 1);
  } else {
    unsetenv("LD_LIBRARY_PATH");
  }
  unsetenv("XF_LAUNCHER_PYTHON");
  unsetenv("XF_USERS_LIBRARY_PATH");
  return launcher;
}

// At start-up, so that it comes before any child.
const Path kLauncherPython = TakeOverFromLauncher();

Path Binary() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace

Path DataPath(std::string_view name) {
  // A binary that a test runs finds its files among the test's.
  if (const char* of_test = std::getenv("TEST_SRCDIR");
      of_test != nullptr && !IsInstalled()) {
    Path shipped = Path(of_test) / "exportfuzz" / name;
    if (std::filesystem::exists(shipped)) return shipped;
  }
  return Path(Binary().string() + ".runfiles") / "exportfuzz" / name;
}

bool IsInstalled() { return !kLauncherPython.empty(); }

std::vector<std::string> OwnCommand() {
  if (!IsInstalled()) return {Binary()};
  return {kLauncherPython, "-m", "exportfuzz"};
}

Path DefaultPython() {
  return IsInstalled() ? kLauncherPython : XF_DEFAULT_PYTHON;
}

Path OwnPython() { return IsInstalled() ? "" : XF_OWN_PYTHON; }

}  // namespace xf
