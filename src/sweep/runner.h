// Gives each case of a sweep its verdicts, in jobs that each have a worker.

#ifndef EXPORTFUZZ_SRC_SWEEP_RUNNER_H_
#define EXPORTFUZZ_SRC_SWEEP_RUNNER_H_

#include <optional>
#include <vector>

#include "src/search/options.h"
#include "src/sweep/record.h"
#include "src/target/checker.h"
#include "src/triage/known.h"

namespace xf {

struct SweepOptions {
  CheckerOptions checker;
  int tier = 1;
  Shard shard;
  int jobs = 1;
  std::optional<Seconds> time;
  std::vector<const Op*> ops;  // If there are any, a case needs one of them.
  KnownFaults known;           // It labels differences, and changes no verdict.
  // What was not ok there goes alone, which saves splitting packs.
  SweepRecord earlier;
};

struct SweepResult {
  SweepRecord record;
  // This is why it ended early, unless that was for its time.
  std::string broken = {};
};

// Throws InputError.
SweepResult RunSweep(const SweepOptions& options);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SWEEP_RUNNER_H_
