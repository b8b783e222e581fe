// The oracle's answer for one module on one pipeline.

#ifndef EXPORTFUZZ_SRC_ORACLE_VERDICT_H_
#define EXPORTFUZZ_SRC_ORACLE_VERDICT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "src/base/names.h"
#include "src/oracle/place.h"

namespace xf {

enum class Outcome : uint8_t { kOk, kDiffers, kUnsupported, kSkipped };
inline constexpr auto kOutcomeName =
    NamesOf<Outcome>("ok", "differs", "unsupported", "skipped");

// Where several apply, the earliest is reported.
enum class Kind : uint8_t {
  kCrash,
  kHang,
  kError,
  kUnsupported,  // A fault has this if the target refuses what it used to take.
  kStructure,
  kDType,
  kShape,
  kDevice,
  kValue,
  kState,
  kAlias,
  kGradient,
  kLayout,
  kMetadata,
  kMutationTarget,
  kBurnIn,
  kNone,
};
inline constexpr auto kKindName =
    NamesOf<Kind>("crash", "hang", "error", "unsupported", "structure", "dtype",
                  "shape", "device", "value", "state", "alias", "gradient",
                  "layout", "metadata", "mutation-target", "burn-in", "");

// Whether the target stopped, rather than giving a wrong result.
inline bool IsFailure(Kind kind) { return kind <= Kind::kUnsupported; }

// Whether it is a check of our own, and no promise of the target's.
inline bool IsLint(Kind kind) {
  return kind == Kind::kMutationTarget || kind == Kind::kBurnIn;
}

// Whether a later pipeline's difference may come from one that an earlier
// pipeline has. What leaves all values right explains only its own kind.
inline bool MayLeadTo(Kind earlier, Kind later) {
  return earlier == later || earlier < Kind::kGradient ||
         earlier > Kind::kMetadata;
}

struct Verdict {
  Outcome outcome = Outcome::kOk;
  Kind kind = Kind::kNone;
  std::string detail;  // One line, for a person.
  // What tells this difference from others of its kind, with nothing of the
  // particular program in it: a scrubbed message and frame, or a lint's cause.
  std::string signature;
  std::string stage;                    // A failure came in this stage.
  std::vector<std::string> refused;     // A refusal lists each thing refused.
  std::vector<Place> places = {};       // The source lines that it is about.
  std::vector<std::string> notes = {};  // Sentences that go beyond the detail.
  int call = 0;  // A wrong result came in this call, counted from 1.
  std::string traceback = {};
  std::string submodule = {};  // This is the smallest that shows it alone.
  // The results that it is about, counted from 0. It may leave some out.
  std::vector<size_t> outputs = {};

  bool differs() const { return outcome == Outcome::kDiffers; }

  bool ok() const { return outcome == Outcome::kOk; }
  bool refuses() const { return outcome == Outcome::kUnsupported; }
  bool skipped() const { return outcome == Outcome::kSkipped; }
  // The kind of the fault that this would be; kNone if it is ok or skipped.
  Kind symptom() const { return refuses() ? Kind::kUnsupported : kind; }

  // "ok", "unsupported", "skipped" or "differs KIND".
  std::string Words() const {
    std::string words(kOutcomeName(outcome));
    return kind == Kind::kNone ? words
                               : words.append(" ").append(kKindName(kind));
  }

  static Verdict Skipped(std::string reason) {
    return {.outcome = Outcome::kSkipped, .detail = std::move(reason)};
  }
  static Verdict Differs(Kind kind, std::string detail) {
    return {.outcome = Outcome::kDiffers,
            .kind = kind,
            .detail = std::move(detail)};
  }
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_VERDICT_H_
