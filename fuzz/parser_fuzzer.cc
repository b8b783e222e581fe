// Feeds arbitrary bytes to the .xf parser. Each must give an InputError that
// names a line, or a program that prints and survives a round trip.

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

#include "src/base/errors.h"
#include "src/program/python.h"
#include "src/program/text.h"

namespace xf {
namespace {

void Require(bool holds, std::string_view claim, std::string_view evidence) {
  if (holds) return;
  std::cerr << "broken: " << claim << "\n" << evidence << "\n";
  std::abort();
}

// Python spells out every element, so a short line can ask for megabytes.
bool IsQuickToPrint(const Program& program) {
  int64_t elements = 0;
  for (const Source& source : program.sources) {
    elements += program.StorageSize(source, 0) + program.StorageSize(source, 1);
  }
  return elements <= 4096;
}

void Check(std::string_view input) {
  ParsedProgram parsed;
  try {
    parsed = ParseProgram(input, "input.xf");
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    Require(message.starts_with("input.xf:") && message.size() < 1000 &&
                message.find('\n') == std::string_view::npos,
            "an error is one short line that names the file", message);
    return;
  }
  const Program& program = parsed.program;
  const std::string text = FormatProgram(program);
  Require(parsed.lines.size() == program.statements.size() + 1,
          "every statement has a line", text);
  const Program again = ParseProgram(text, "formatted.xf").program;
  Require(FormatProgram(again) == text, "formatting is stable", text);
  // A NaN is not equal to itself.
  Require(again == program || text.find("nan") != std::string::npos,
          "a round trip keeps the program", text);
  if (!IsQuickToPrint(program)) return;
  for (const Device device : {Device::kCpu, Device::kSim}) {
    Require(PrintPython(program, device).starts_with("import torch\n") &&
                !PrintOneLine(program, device).empty(),
            "a program prints as Python", text);
  }
}

}  // namespace
}  // namespace xf

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  xf::Check({reinterpret_cast<const char*>(data), size});
  return 0;
}
