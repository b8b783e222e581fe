// The time and memory that a child which runs a program may take.

#ifndef EXPORTFUZZ_SRC_TARGET_LIMITS_H_
#define EXPORTFUZZ_SRC_TARGET_LIMITS_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "src/base/process.h"
#include "src/oracle/observation.h"

namespace xf {

struct Limits {
  Seconds timeout{60};
  size_t memory_mb = 4096;
};

// How the child is past a limit, if it is. It has been silent for `silence`.
std::optional<Failure> Overrun(pid_t child, Seconds silence,
                               const Limits& limits, const std::string& stage);

// Returns how many jobs of so many workers the GPUs have room for, given that
// jobs take them in turn. It is 1 at least.
int JobsThatFit(std::span<const size_t> free_gpu_megabytes, int workers);

// No program sends SIGKILL, so such a death came from outside, unless it comes
// again with the same program.
inline bool CameFromOutside(const Failure& death) {
  return death.type == "SIGKILL" || death.type == "lost worker";
}

// The failure of a child that ended in the middle of `stage`.
Failure Crash(const Child::Exit& exit, const std::string& stage);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TARGET_LIMITS_H_
