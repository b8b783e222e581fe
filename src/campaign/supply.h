// Generates programs for one pipeline: live ones, that it takes, and that set
// off no fault that is already reported. Statements are taken out of the one
// program; no op is banned.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_SUPPLY_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_SUPPLY_H_

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "src/base/random.h"
#include "src/campaign/corpus.h"
#include "src/campaign/rarity.h"
#include "src/campaign/support.h"
#include "src/campaign/tuning.h"
#include "src/generate/swarm.h"
#include "src/triage/known.h"

namespace xf {

struct Candidate {
  Program program;
  Evaluation evaluation;
  Facts facts;
};

struct Guidance {
  bool by_rarity = false;
  const Corpus* corpus = nullptr;            // To breed from.
  double past_faults = tuning::kRetryFault;  // The share let past a trigger.
};

class Supply {
 public:
  Supply(const Pipeline& pipeline, Device device, const KnownFaults& faults,
         Guidance guidance = {})
      : pipeline_(pipeline),
        device_(device),
        faults_(faults),
        guidance_(guidance) {}

  Support& support() { return support_; }

  // Call with each verdict of the pipeline.
  void Learn(const Facts& facts, const Verdict& verdict);

  // Tries each untested lesson that bears on the program. `check` gets a
  // minimal program with the lesson's form, and returns the pipeline's verdict.
  void TestLessons(const Candidate& refused,
                   const std::function<Verdict(const Candidate&)>& check);

  Candidate Next(Random& random);

  // The program without what is in its way. Empty if nothing worthy is left.
  std::optional<Candidate> Adopt(Program program, Random& random);

  // Whether a program made for another pipeline suits this one too.
  bool Takes(const Candidate& candidate) const;

  // Whether the pipeline refuses many ops.
  bool IsFussy() const;

  // Whether it also has no op that the pipeline has yet to take, while the
  // pipeline is fussy.
  bool IsLikelyToPass(const Candidate& candidate) const;

 private:
  // What one program is let off. Without these, a wrong lesson or too wide a
  // trigger would never be found out.
  struct Waiver {
    const Fault* fault = nullptr;
    int objection = 0;  // One op with no more than this against it.
    const Op* op = nullptr;
  };

  // The statements that must go; empty if the module as a whole will not do.
  std::optional<std::vector<size_t>> Offenders(const Candidate& candidate,
                                               Waiver& waiver) const;
  // Drawn once for each program that is handed out. Drawn for each attempt, it
  // would be far more common: a program that is let off is likelier to survive.
  enum class Leave : uint8_t { kNone, kPastRefusal, kPastFault };

  Waiver DrawWaiver(const Candidate& candidate, Leave leave, Random& random);
  Candidate Make(Leave leave, Random& random);
  std::optional<Candidate> Steer(Program program, Leave leave, Random& random);
  std::optional<Candidate> Prepare(Program program) const;

  const Pipeline& pipeline_;
  Device device_;
  const KnownFaults& faults_;
  Guidance guidance_;
  Support support_;
  Rarity rarity_;
  std::optional<Swarm> swarm_;
  int uses_left_ = 0;
  std::set<std::string> waived_;  // Faults that have been let through.
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_SUPPLY_H_
