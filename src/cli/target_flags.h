// The flags that say what to test, and the parsing of durations.

#ifndef EXPORTFUZZ_SRC_CLI_TARGET_FLAGS_H_
#define EXPORTFUZZ_SRC_CLI_TARGET_FLAGS_H_

#include <string>

#include "src/cli/command.h"
#include "src/target/checker.h"

namespace xf {

struct TargetFlags {
  std::string python;
  std::optional<std::string> baseline;
  std::string pipelines;
  std::string device = "cpu";
  std::string timeout;
  std::optional<uint64_t> memory_limit_mb;

  void Declare(Command command);
  // Each of these declares one flag alone.
  void DeclarePython(Command command);
  void DeclareDevice(Command command);
  void DeclarePipelines(Command command, const std::string& help);

  void DeclareBaseline(Command command);  // Not among those of Declare.

  // The baseline's interpreter; empty if none was given. Throws InputError.
  Path BaselinePython() const;
  // `defaults` picks the pipelines if none were named. Throws InputError.
  CheckerOptions Resolve(Use defaults) const;
};

// Whether an item of --pipelines is a path.
bool IsPipelineFile(const std::string& name);
// Whether it is a path, or a list of passes.
bool NeedsDeclaring(const std::string& name);

// "90", "90s", "5m", "8h" or "1h30m". Throws InputError that names `flag`.
Seconds ParseDuration(const std::string& text, const std::string& flag);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CLI_TARGET_FLAGS_H_
