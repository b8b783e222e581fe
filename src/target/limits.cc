#include "src/target/limits.h"

#include <fmt/format.h>

#include <algorithm>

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

int JobsThatFit(std::span<const size_t> free_gpu_megabytes, int workers) {
  // This is an estimate: a context with its libraries' kernels and workspaces,
  // and a few copies of the largest program.
  constexpr size_t kMegabytesPerWorker = 2048;
  if (free_gpu_megabytes.empty()) return 1;
  const size_t on_each =
      std::ranges::min(free_gpu_megabytes) / kMegabytesPerWorker / workers;
  return std::max(1, static_cast<int>(on_each * free_gpu_megabytes.size()));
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
