#include "src/base/data.h"

#include <cstdlib>

namespace xf {

Path DataPath(std::string_view name) {
  // A binary that a test runs finds its files among the test's.
  if (const char* of_test = std::getenv("TEST_SRCDIR")) {
    Path shipped = Path(of_test) / "exportfuzz" / name;
    if (std::filesystem::exists(shipped)) return shipped;
  }
  const Path own =
      std::filesystem::read_symlink("/proc/self/exe").string() + ".runfiles";
  return own / "exportfuzz" / name;
}

Path DefaultPython() { return XF_DEFAULT_PYTHON; }

Path OwnPython() { return XF_OWN_PYTHON; }

}  // namespace xf
