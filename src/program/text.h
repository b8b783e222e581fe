// The .xf text form of a program. docs/xf-format.md describes it.

#ifndef EXPORTFUZZ_SRC_PROGRAM_TEXT_H_
#define EXPORTFUZZ_SRC_PROGRAM_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

#include "src/program/program.h"

namespace xf {

inline constexpr int kProgramFormat = 1;

struct ParsedProgram {
  Program program;
  // The line of each statement, and last that of the `return`.
  std::vector<int> lines;
};

// Throws InputError as "FILE:LINE: cause". Only the form is checked here;
// eval/evaluate.h tells whether the program can run.
ParsedProgram ParseProgram(std::string_view text, std::string_view file);

std::string FormatProgram(const Program& program);

// The shortest text that reads back as the same double, and never as an int.
std::string FormatReal(double value);
std::string FormatComplex(Complex number);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_TEXT_H_
