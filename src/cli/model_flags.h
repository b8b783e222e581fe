// The flags and defaults of the commands that take users' own models.

#ifndef EXPORTFUZZ_SRC_CLI_MODEL_FLAGS_H_
#define EXPORTFUZZ_SRC_CLI_MODEL_FLAGS_H_

#include <vector>

#include "src/cli/target_flags.h"

namespace xf {

struct ModelFlags {
  Tolerance tolerance;
  std::optional<int64_t> calls;

  void Declare(Command command);

  // Sets the tolerance, and makes room for a real model if one of `files` is a
  // module and `target` sets no memory limit. Throws InputError.
  void Apply(const TargetFlags& target, const std::vector<Path>& files,
             CheckerOptions& options) const;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CLI_MODEL_FLAGS_H_
