// Every rate and limit that shapes a campaign.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_TUNING_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_TUNING_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "src/base/process.h"

namespace xf::tuning {

// Supply.
inline constexpr int kTracedPerSwarm = 2;
inline constexpr int kNativePerSwarm = 32;
inline constexpr int64_t kFirstBatch = 1024;
inline constexpr int64_t kLargestBatch = 4096;
inline constexpr int kRegrowths = 5;
inline constexpr int kAttempts = 40;
inline constexpr size_t kShortestTraced = 7;
inline constexpr double kUntriedOpBias = 2.5;
inline constexpr double kRefusedOpBias = 0.2;
// Of their programs, this share is drawn again until a transfer is written to.
inline constexpr std::array<std::string_view, 2> kAboutDevices = {"portable",
                                                                  "moved"};
inline constexpr double kNeedsTransfer = 0.4;
inline constexpr int kDrawsForTransfer = 60;

// Guidance.
inline constexpr int kContenders = 2;     // The rarest of them is traced.
inline constexpr double kEvenness = 0.5;  // At 1, all ops come up equally.
inline constexpr double kWorthOfAliasing = 20;  // Against any other fact.
inline constexpr double kWorthOfState = 50;
inline constexpr double kBred = 0.15;
inline constexpr double kSplice = 0.3;
inline constexpr int kMostMutations = 4;
inline constexpr double kForeignParent = 0.1;
inline constexpr double kReplay = 0.25;  // Of rounds, while old entries last.

// Shares of time.
inline constexpr double kShareOfCost = 0.85;  // At 1, all get as many programs.
inline constexpr double kLeastShare = 0.35;
inline constexpr double kMostShare = 3;
inline constexpr double kAncestorShare = 0.5;
// Their descendants inherit their faults, but do not start from their result.
inline constexpr std::array<std::string_view, 2> kFeedNothing = {"functional",
                                                                 "aot-eager"};
inline constexpr double kMostFavour = 1.6;
inline constexpr double kWorthOfLines = 0.1;  // Their logarithm's, in causes.
inline constexpr Seconds kYieldMemory{60};

// Packs.
inline constexpr double kLargestPack = 12;
inline constexpr double kSplitPacks = 0.2;  // May need splitting.
inline constexpr double kPackMemory = 60;   // In programs.
inline constexpr double kGoAlone = 0.1;
inline constexpr int kFussy = 30;  // Refused ops, past which new ones go alone.

// Shares of programs that are let past what has been learned.
inline constexpr double kRetryRefusal = 0.03;
inline constexpr double kThinEvidence = 2;
inline constexpr double kRetryFault = 0.02;
// A regression may lie inside the trigger of a fault that the baseline has too.
inline constexpr double kRetryFaultWithBaseline = 0.04;
inline constexpr double kRetryAgain = 0.2;  // Of those, past one that has been.

// Time.
inline constexpr double kRecheckShare = 0.04;  // Of a job's, at most.
// A known program is the likeliest to go from an error to a wrong result.
inline constexpr double kRecheckShareWithBaseline = 0.06;
// At the start of a run, for the differences that earlier ones left.
inline constexpr double kBacklogShare = 0.25;
// Of triage time, against its pipeline: a fruitful one gets more, but not all.
inline constexpr double kTriageCharged = 0.4;
// A smaller share is charged as this one, or one finding would use it all up.
inline constexpr double kLeastShareInTriage = 1.5;
// Of a job's, for investigating what already looks like a reported fault.
inline constexpr double kLookalikeShare = 0.03;
// The same for a regression, since two may well have one message.
inline constexpr double kRegressionLookalikeShare = 0.15;
// Of a job's, for investigating faults that the baseline has too.
inline constexpr double kOldFaultShare = 0.08;
// Of the native lane's time, for investigations that find nothing new.
inline constexpr double kNativeTriageShare = 0.04;
inline constexpr Seconds kJoinSlack{1};     // How far ahead a pipeline may get.
inline constexpr Seconds kTriageGrace{20};  // Past the end of the campaign.
inline constexpr Seconds kReportEvery{0.5};
inline constexpr Seconds kSaveEvery{5};
inline constexpr Seconds kShareSupportEvery{45};

// Health.
inline constexpr int kSuspiciousStreak =
    8;  // Results in a row that are not ok.
// A job that waits for a child says so all the while, so only a hang is silent.
inline constexpr Seconds kJobPatience{20};
inline constexpr int kJobRestarts = 5;  // In a row, with no progress.

}  // namespace xf::tuning

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_TUNING_H_
