// Every probability and size that shapes generated programs.

#ifndef EXPORTFUZZ_SRC_GENERATE_WEIGHTS_H_
#define EXPORTFUZZ_SRC_GENERATE_WEIGHTS_H_

#include <array>
#include <cstdint>

#include "src/program/op.h"

namespace xf::weights {

// Programs.
inline constexpr int kShortest = 10;
inline constexpr int kLongest = 12;
inline constexpr int kDrawsPerStatement = 8;
inline constexpr int kRepairs = 6;

// Swarms. Arrays follow the order of their enum.
inline constexpr auto kPlainFamilies = static_cast<size_t>(Family::kCustom);
inline constexpr std::array<double, kPlainFamilies> kFamilyOn = {
    0.95, 0.7, 0.8, 0.7, 1, 0.8, 0.8, 0.4, 0.25, 0.15, 0.2};
inline constexpr std::array<double, kPlainFamilies> kFamily = {
    10, 3, 5, 3, 3, 5, 6, 3, 2, 2, 2};
inline constexpr std::array<double, 4> kShareOfOps = {0.1, 0.25, 0.5, 1};
// Rows are listed with the most used first; the first gets this much extra.
inline constexpr double kCommonOpBonus = 6;
inline constexpr std::array<double, kCommonDTypes> kDTypeOn = {
    0.35, 0.2, 0.15, 0.15, 0.4, 0.6, 0.3, 0.2, 0.85, 0.4};
inline constexpr auto kFeatureOn = std::to_array<double>({
    0.5,   // kBuffers
    0.2,   // kTransients
    0.2,   // kParameters
    0.15,  // kAttributes
    0.2,   // kSubmodules
    0.12,  // kNoGrad
    0.2,   // kNesting
    0.1,   // kDynamic
    0.08,  // kSubclass
    0.35,  // kStrides
    0.12,  // kSharedSources
    0.15,  // kEmpty
    0.2,   // kHighRank
    0.4,   // kEdgeValues
    0.4,   // kProperties
    0.6,   // kSpellings
    0.25,  // kKeywords
    0.85,  // kOptionalArguments
});

// The parts of models.
inline constexpr double kWithPart = 0.2;
inline constexpr double kSecondPart = 0.25;
inline constexpr double kCompanion = 0.8;
inline constexpr double kPartOps = 0.3;  // Their weight, to that of the rest.
inline constexpr double kPassedOtherwise = 0.6;
inline constexpr double kNextStrides = 0.6;
inline constexpr double kCallerWrites = 0.6;
inline constexpr double kMoreCalls = 0.6;
inline constexpr double kFromData = 0.4;
inline constexpr double kNumberArgument = 0.4;
inline constexpr double kSecondNamedDim = 0.4;
inline constexpr double kSpecialSize = 0.1;  // An example's size is 0 or 1.
inline constexpr double kComputedTruth = 0.3;
inline constexpr double kReturnLocal = 0.3;
inline constexpr double kCastLayer = 0.8;  // Autocast gets an op that it casts.
inline constexpr size_t kDeepestBlock = 2;
inline constexpr double kGradInput = 0.7;
inline constexpr double kUnrecordedWrite = 0.3;  // Autograd could record it.
inline constexpr double kFineData = 0.5;
inline constexpr double kImages = 0.7;  // A tensor has four dimensions.
inline constexpr double kPositiveSource = 0.7;
inline constexpr double kTwoLargeSizes = 0.4;
inline constexpr double kTwinsNext = 0.7;
inline constexpr int kTwinAttempts = 32;
inline constexpr double kSameArguments = 0.7;
// The ways to make a twin are in the order of twins.cc.
inline constexpr std::array<double, 7> kTwin = {2, 3, 1.5, 2, 3, 2, 0.5};
// A slot's next tensor: computed from it, another, or a longer one.
inline constexpr std::array<double, 3> kSuccessor = {5, 4, 0.7};

// Tensors.
inline constexpr std::array<double, 6> kRank = {1.2, 5, 5, 2, 0, 0};
inline constexpr std::array<double, 6> kHighRank = {1, 1, 2, 3, 4, 2};
inline constexpr std::array<double, 8> kSize = {0, 2, 5, 5, 3, 1, 1, 0.5};
inline constexpr int64_t kMostElements = 48;     // In a source.
inline constexpr int64_t kLargestOperand = 256;  // Larger results go unused.
// Equal sizes let a mix-up of dimensions give wrong values, and no error.
inline constexpr double kEqualSizes = 0.15;
inline constexpr double kEmptyDimension = 0.15;
inline constexpr double kOddStrides = 0.5;
inline constexpr double kGap = 0.3;
inline constexpr double kZeroStride = 0.08;
inline constexpr double kOffset = 0.4;
inline constexpr double kState = 0.4;
inline constexpr double kNested = 0.5;
inline constexpr double kHost = 0.25;
inline constexpr double kSharerHasOwnShape = 0.5;
inline constexpr double kSharerIsContiguous = 0.5;
inline constexpr double kFraction = 0.6;
inline constexpr double kWideData = 0.06;

// Operands and arguments.
inline constexpr double kNewSubject = 0.06;
inline constexpr double kNewOperand = 0.2;
inline constexpr double kRecentSubject = 2.5;
inline constexpr double kUnusedSubject = 3;
inline constexpr double kWriteToAlias = 3;
inline constexpr double kIndexAsSource = 0.4;
inline constexpr double kOptionalArgument = 0.3;
inline constexpr double kTellingArgument = 0.55;  // dtype, device and bounds.
inline constexpr double kNegativeIndex = 0.3;
inline constexpr double kEdgeValue = 0.25;
inline constexpr double kOtherClass = 0.06;  // See variation.h.
inline constexpr double kEdgeFill = 0.5;
inline constexpr double kProperty = 0.3;
inline constexpr double kSameDType = 0.25;
inline constexpr double kBroadcast = 0.4;
inline constexpr double kInferredSize = 0.4;
inline constexpr double kAdvancedIndex = 0.2;
inline constexpr double kAssignNumber = 0.5;
inline constexpr double kEmptyOut = 0.15;
inline constexpr double kBroadcastOne = 0.5;
inline constexpr double kReadWrittenStorage = 0.5;
inline constexpr double kOutOfAnyDType = 0.25;
inline constexpr double kRagged = 0.5;

// Numbers and options.
inline constexpr double kWholeAsInteger = 0.67;
inline constexpr double kFractionalStep = 0.33;
inline constexpr double kChannelsLast = 0.67;
inline constexpr double kFractionalExtent = 0.25;
inline constexpr double kNoLowerBound = 0.25;
inline constexpr double kBitSet = 0.5;
inline constexpr double kFlagSet = 0.67;

// Shapes.
inline constexpr double kNewShape = 0.5;
inline constexpr double kWholeShape = 0.5;
inline constexpr double kScalarShape = 0.33;
inline constexpr double kExpandNewDim = 0.5;
inline constexpr double kInnerOddStrides = 0.5;
inline constexpr double kSecondCut = 0.5;

// Positions.
inline constexpr double kMaskOneDim = 0.33;
inline constexpr double kPositionsAsTensor = 0.5;
inline constexpr double kMaskWhole = 0.33;
inline constexpr double kSecondPositions = 0.5;
// In a subscript: an integer, a slice, all of it, None, an ellipsis.
inline constexpr std::array<double, 5> kSubscriptItem = {4, 6, 2, 0.8, 0.8};

// Statements.
inline constexpr double kOverriddenOp = 0.25;  // If the subclass overrides one.
inline constexpr double kOtherSpelling = 0.5;
inline constexpr double kAtenSpelling = 0.25;  // Of those.
inline constexpr double kKeywords = 0.5;
inline constexpr double kNameWrite = 0.15;  // y = x.add_(1)
inline constexpr double kEnterBlock = 0.2;
inline constexpr double kLeaveBlock = 0.35;

// Outputs.
inline constexpr double kReturnAlias = 0.7;
inline constexpr double kReturnAnyway = 0.1;

// Mutations.
inline constexpr double kRewireKeepsShape = 0.5;
inline constexpr double kDropArgument = 0.5;
inline constexpr double kChangeContainer = 0.25;
// In the order of their enum.
inline constexpr auto kMutation = std::to_array<double>({4, 2, 2, 4, 3, 2, 1});

// Under libFuzzer.
inline constexpr double kFuzzerStartsAfresh = 0.05;
inline constexpr size_t kFuzzerLongest = 24;
inline constexpr int kFuzzerAttempts = 32;

}  // namespace xf::weights

#endif  // EXPORTFUZZ_SRC_GENERATE_WEIGHTS_H_
