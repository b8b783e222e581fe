#include <fmt/format.h>

#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/model/load.h"
#include "src/program/python.h"

namespace xf {
namespace {

struct PrintArguments {
  TargetFlags target;
  std::vector<std::string> files;
};

int PrintCommand(const PrintArguments& arguments) {
  const Device device = arguments.target.Resolve(Use::kAlways).device;
  std::vector<std::string> modules;
  for (const std::string& file : arguments.files) {
    const std::string heading =
        arguments.files.size() > 1 ? "# " + OneLine(file, 200) + "\n" : "";
    modules.push_back(heading +
                      PrintPython(LoadProgram(file, device).program, device));
  }
  fmt::print("{}", Join(modules, "\n\n"));
  return 0;
}

}  // namespace

void AddPrint(Command root) {
  const Command command = root.Add("print", "Print programs as Python");
  PrintArguments& print = command.Runs(PrintCommand);
  command.Option("FILE", print.files, ".xf programs").Required();
  print.target.Declare(command);
}

}  // namespace xf
