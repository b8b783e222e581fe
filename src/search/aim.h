// Spends time on programs that reach some functions of the targets, or that
// have some ops.
//
// A pack that reaches a function casts suspicion on all its ops, and one that
// does not clears them. The suspects' cases then tell them apart, and at the
// same time vary their dtypes and arguments.

#ifndef EXPORTFUZZ_SRC_SEARCH_AIM_H_
#define EXPORTFUZZ_SRC_SEARCH_AIM_H_

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "src/generate/op_cases.h"
#include "src/report/tally.h"
#include "src/search/candidate.h"
#include "src/search/options.h"
#include "src/target/checker.h"
#include "src/triage/investigate.h"

namespace xf {

// Returns the ops with that name, or with that name before their overload's.
// Throws InputError.
std::vector<const Op*> OpsNamed(const std::string& name);

class Aim {
 public:
  Aim(std::vector<TargetFunction> functions, const std::vector<const Op*>& ops,
      Pipelines pipelines, Device device);

  bool empty() const { return goals_.empty(); }

  // Picks the goal that has had the least time, and a pipeline for it.
  const Pipeline& Choose(Random& random);
  // Returns a program for that choice. It is empty if nothing is known to help,
  // and then any program for the pipeline will do.
  std::optional<Program> Next(Random& random);
  // Packs shrink where its programs fail.
  size_t PackSize();
  void Charge(Seconds cost, bool found_a_fault);

  // Call these with each result of a program that has next to nothing in it:
  // the first while whole functions are watched, and the second once only the
  // changed lines are, of those that it entered.
  void NoteEntered(const Result& result);
  void NoteCommonplace(const Result& result);
  // Call with each result of a pack, or of one program.
  void Learn(std::span<const Candidate> programs, const Result& result);

  // Returns what has reached each function since the last call. Only the first
  // call lists those that nothing has.
  ReachMap TakeReach();

 private:
  // What is known of reaching one goal on one pipeline.
  struct Route {
    std::vector<double> chances;  // Each op has that of reaching the goal.
    std::vector<int> drawn;
    std::vector<Program> leads;  // These reached it alone.
    int rounds = 0;
    double failing = 0;  // This is a moving average over modules.
    bool reached = false;
    bool is_commonplace = false;  // No program has been seen to miss it.
  };
  struct Goal {
    std::vector<double> hints;  // These are the chances at first.
    Pipelines candidates;
    std::map<const Pipeline*, Route> routes;
    Seconds spent{0};
    bool is_function = true;
    bool was_reached = false;
    // Every program enters it, so its name is no guide to the ops that matter.
    bool is_shared = false;
    Reach news;
  };

  static Route& RouteOf(Goal& goal, const Pipeline& pipeline);
  std::optional<Program> CaseOf(const Op& op, Random& random);
  std::optional<Program> InContext(const Program& program, const Route& route,
                                   Random& random) const;

  std::vector<TargetFunction> functions_;
  Device device_;
  std::vector<Goal> goals_;  // Those of the functions come first.
  bool listed_ = false;
  size_t goal_ = 0;
  const Pipeline* pipeline_ = nullptr;
  std::map<std::pair<const Pipeline*, const Op*>, OpCases> cases_;
};

// Aims at what the options name, or else at what differs from the baseline, and
// has the worker watch those functions. Throws InputError.
Aim TakeAim(const CampaignOptions& options, Builds builds,
            const Pipelines& pipelines);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_AIM_H_
