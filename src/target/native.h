// The verdict of the in-process functionalize pipeline.

#ifndef EXPORTFUZZ_SRC_TARGET_NATIVE_H_
#define EXPORTFUZZ_SRC_TARGET_NATIVE_H_

#include <string>
#include <variant>

#include "src/base/process.h"
#include "src/oracle/observation.h"
#include "src/oracle/verdict.h"
#include "src/program/program.h"
#include "src/target/limits.h"

namespace xf {

// A crash in LibTorch ends this process.
Verdict CheckNatively(const Program& program, const EagerRun& eager,
                      Device device);

// A child sends its parent a verdict as one line.
std::string EncodeVerdict(const Verdict& verdict);
Verdict DecodeVerdict(const std::string& line);

// The line that a child which runs the pipeline sends, or what stopped it.
std::variant<std::string, Failure> AwaitReply(Child& child,
                                              const Limits& limits,
                                              const Heartbeat& heartbeat);

// In a forked child, so that a crash, a hang or too much memory is a verdict.
Verdict CheckNativelyInChild(const Program& program, const EagerRun& eager,
                             Device device, const Limits& limits,
                             const Heartbeat& heartbeat);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TARGET_NATIVE_H_
