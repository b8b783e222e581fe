// Every weight, share and limit that shapes a campaign, each with its reason.

#ifndef EXPORTFUZZ_SRC_SEARCH_TUNING_H_
#define EXPORTFUZZ_SRC_SEARCH_TUNING_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "src/base/process.h"

namespace xf::tuning {

// The loop shares a job's time among its busy queues by these weights.
// Random programs and the sweep find different faults, and a case costs
// less, as does its reduction.
inline constexpr double kRandomWeight = 0.6;
inline constexpr double kSweepWeight = 3;
// Gradients, random numbers, rounding, memory formats and large tensors each
// have this: enough to show a plain fault in a minute, and little in all.
inline constexpr double kPartWeight = 0.12;
// The core subject and near twins each have this. Their programs are short, so
// they are as cheap as cases.
inline constexpr double kShortWeight = 0.6;
// Most regressions lie in the code that has changed.
inline constexpr double kAimWeight = 8;
// Each finding that waits for its reduction adds this, so few ever wait.
inline constexpr double kReduceWeight = 3;
// This is for what cannot change the outcome: old faults and repeated hits.
inline constexpr double kLearnWeight = 0.1;
// Rechecks, native batches and sharing lessons each need only a little time.
inline constexpr double kChoreWeight = 0.06;

// A pipeline's share of the time grows with the root of its declared cost, so
// cheap ones get further, dear ones still get on, and no compiler takes the
// run.
inline double ShareOf(double seconds) {
  return std::sqrt(std::clamp(seconds, 0.035, 0.3) / 0.1);
}

// A pipeline that costs this much compiles, so sizes may change its code.
inline constexpr double kCompiles = 0.2;

// This share of programs is let past known triggers, and this share past thin
// lessons, so that a wrong one hides nothing for good. As many modules hold one
// program and take no shortcut, which is how users run theirs.
inline constexpr double kExceptions = 0.1;
// After so many draws any program will do, since all may be in doubt.
inline constexpr int kDraws = 200;

// A pack is full once it is this likely to need splitting, or this long. Beyond
// that length, a module's fixed cost no longer counts.
inline constexpr double kPackRisk = 0.3;
inline constexpr size_t kPackStatements = 48;
// A pack of aimed programs is short, so that what it reaches tells of few ops.
inline constexpr size_t kAimedPack = 8;
// A fork and its first calls cost as much as some hundred native programs.
inline constexpr int64_t kNativeBatch = 2048;

// Most reductions take one slice, and a slow one then lets the search go on.
inline constexpr Seconds kSlice{2};
// Reductions go on so long past the end, so that few findings stay unreduced.
inline constexpr Seconds kGrace{4};

// So many results in a row that are not ok call for a self-test. As many tries
// show that a pipeline compares nothing, or that a job cannot start.
inline constexpr int kPatience = 6;
// A kill loses at most this much of the counts.
inline constexpr Seconds kSaveEvery{5};
// A job that waits for a child says so all the while, so only a hang is silent.
inline constexpr Seconds kLongestSilence{20};

}  // namespace xf::tuning

#endif  // EXPORTFUZZ_SRC_SEARCH_TUNING_H_
