#include <fmt/format.h>

#include "src/check/load.h"
#include "src/cli/commands.h"
#include "src/program/python.h"

namespace xf {

int PrintCommand(const PrintArguments& arguments) {
  const Device device = arguments.target.Resolve(Use::kAlways).device;
  for (const std::string& file : arguments.files) {
    fmt::print("{}", PrintPython(LoadProgram(file, device).program, device));
  }
  return 0;
}

}  // namespace xf
