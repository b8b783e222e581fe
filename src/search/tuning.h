// Every weight, share and limit that shapes a campaign, each with its reason.

#ifndef EXPORTFUZZ_SRC_SEARCH_TUNING_H_
#define EXPORTFUZZ_SRC_SEARCH_TUNING_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "src/base/process.h"
#include "src/generate/swarm.h"

namespace xf::tuning {

// The loop shares a job's time among its busy queues by these weights.
// Random programs and the sweep find different faults, and a case costs less,
// as does its reduction.
inline constexpr double kRandomWeight = 0.6;
inline constexpr double kSweepWeight = 3;
// These parts have queues of their own, which weigh less as fewer pipelines
// suit them. The first three have short programs. The others get enough to show
// a plain fault in a minute, and little in all.
inline constexpr auto kPartWeights = std::to_array<std::pair<Feature, double>>({
    {Feature::kCoreSubject, 1},
    {Feature::kNearTwins, 2},
    {Feature::kDynamicSizes, 0.7},
    {Feature::kGradients, 0.25},
    {Feature::kRandomNumbers, 0.12},
    {Feature::kRounding, 0.12},
    {Feature::kMemoryFormats, 0.12},
    {Feature::kLargeTensors, 0.4},
});
// Most regressions lie in the code that has changed.
inline constexpr double kAimWeight = 8;
// Each finding that waits for its reduction adds this. The search keeps meeting
// a fault until it is reduced, so that comes first.
inline constexpr double kReduceWeight = 40;
// This is for what cannot change the outcome: old faults and repeated hits.
inline constexpr double kLearnWeight = 0.1;
// Rechecks, native batches and sharing lessons each need only a little time.
inline constexpr double kChoreWeight = 0.08;

// A pipeline joins the packs of others until it is so far ahead of its share.
inline constexpr Seconds kLongestLead{0.3};

// A pipeline that costs this much compiles, so sizes may change its code.
inline constexpr double kCompiles = 0.2;

// So much of the search's time goes to programs that are let past reported
// faults' triggers, so that a wrong one hides nothing for good, and as much to
// single programs with no shortcut, which is how users run theirs.
inline constexpr double kUnusualTime = 0.04;
// Other rules have exceptions at this rate.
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
