#include "src/target/limits.h"

#include <fmt/format.h>

namespace xf {

std::optional<Failure> Overrun(pid_t child, Seconds silence,
                               const Limits& limits, const std::string& stage) {
  if (ResidentMegabytes(child) > limits.memory_mb) {
    return Failure{.how = Failure::How::kCrashed,
                   .type = "out of memory",
                   .message = fmt::format("it used over {} MB of memory",
                                          limits.memory_mb),
                   .stage = stage};
  }
  if (silence <= limits.timeout) return std::nullopt;
  return Failure{
      .how = Failure::How::kHung,
      .type = "hang",
      .message = fmt::format("no answer for {:g} s", limits.timeout.count()),
      .stage = stage};
}

Failure Crash(const Child::Exit& exit, const std::string& stage) {
  const std::string how = exit.signal != 0
                              ? SignalName(exit.signal)
                              : fmt::format("exit code {}", exit.code);
  return {.how = Failure::How::kCrashed,
          .type = how,
          .message = "the process ended with " + how,
          .stage = stage};
}

}  // namespace xf
