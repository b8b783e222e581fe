#include "src/base/data.h"

#include <cstdlib>

namespace xf {

Path DataPath(std::string_view name) {
  // A binary that a test runs has no runfiles of its own.
  const char* of_test = std::getenv("TEST_SRCDIR");
  const Path own =
      std::filesystem::read_symlink("/proc/self/exe").string() + ".runfiles";
  return (of_test != nullptr ? Path(of_test) : own) / "exportfuzz" / name;
}

Path DefaultPython() { return XF_DEFAULT_PYTHON; }

Path OwnPython() { return XF_OWN_PYTHON; }

}  // namespace xf
