#include "src/check/load.h"

#include <fmt/format.h>

#include "src/base/errors.h"
#include "src/program/text.h"

namespace xf {

Loaded LoadProgram(const Path& file, Device device) {
  ParsedProgram parsed = ParseProgram(ReadFile(file), file.string());
  Evaluation evaluation = Evaluate(parsed.program, device);
  if (const auto& rejection = evaluation.rejection) {
    throw InputError(fmt::format("{}:{}: {}", file.string(), parsed.lines.at(rejection->statement),
                                 rejection->reason));
  }
  return {std::move(parsed.program), std::move(evaluation)};
}

}  // namespace xf
