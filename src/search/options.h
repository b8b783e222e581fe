// What a campaign is asked to do.

#ifndef EXPORTFUZZ_SRC_SEARCH_OPTIONS_H_
#define EXPORTFUZZ_SRC_SEARCH_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/outcome/record.h"
#include "src/target/checker.h"

namespace xf {

// One of several equal parts of some work.
struct Shard {
  size_t number = 0;
  size_t count = 1;

  bool Has(uint64_t key) const { return key % count == number; }
};

// Each of these can be switched off, to measure what it is worth.
enum class Mechanism : uint8_t {
  kSweep,
  kAim,
  kSupport,
  kLearning,
  kRechecks,
  kPacks,
  kScreening,
};
inline constexpr auto kMechanismName = NamesOf<Mechanism>(
    "sweep", "aim", "support", "learning", "rechecks", "packs", "screening");

struct CampaignOptions {
  CheckerOptions checker;
  Path baseline;  // Its interpreter; empty if there is none.
  Question question = Question::kNew;
  bool is_gate = false;  // Its exit code answers the question.
  Path folder;
  std::vector<Path> known;      // Folders of known faults.
  std::optional<Seconds> time;  // It ends at the first limit that it reaches.
  std::optional<int64_t> programs;
  std::optional<uint64_t> seed;
  int jobs = 1;
  std::set<Mechanism> without;
  Shard shard;  // It runs this part of the sweep.
  // It aims at these, or if there are none, at what differs from the baseline.
  std::vector<const Op*> ops;
  std::vector<std::string> focus;

  bool Has(Mechanism mechanism) const { return !without.contains(mechanism); }
  // Such a run goes by a nominal clock, and starts with nothing learned.
  bool Repeats() const { return seed && programs; }
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_OPTIONS_H_
