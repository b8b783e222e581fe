// Programs that reach some functions of the targets, or that have some ops.
//
// The words of a function suggest ops. A module that reaches it casts suspicion
// on all its ops, and one that does not clears them. The suspects' cases then
// tell them apart, and at the same time vary their dtypes and arguments.

#ifndef EXPORTFUZZ_SRC_SEARCH_AIMED_SOURCE_H_
#define EXPORTFUZZ_SRC_SEARCH_AIMED_SOURCE_H_

#include <map>
#include <vector>

#include "src/generate/op_cases.h"
#include "src/outcome/tally.h"
#include "src/search/fair_share.h"
#include "src/search/options.h"
#include "src/search/source.h"

namespace xf {

class AimedSource : public ProgramSource {
 public:
  // Where it has no suspect, it takes the programs of `others`.
  AimedSource(const std::vector<TargetFunction>& functions,
              const std::vector<const Op*>& ops, const Pipelines& pipelines,
              ProgramSource& others, Device device, Random& random);

  bool empty() const { return goals_.empty(); }

  // Turns to the goal that has had least time, and returns one pipeline that
  // may reach it.
  Pipelines Leaders() override;
  std::optional<Candidate> Next(const Pipeline& pipeline,
                                const Filter& admits) override;
  bool Wants(const Pipeline& /*pipeline*/,
             const Candidate& /*program*/) const override {
    return false;
  }
  void Hear(const Execution& execution) override;
  bool IgnoresTriggers() const override { return true; }

  // Returns what has reached each function since the last call.
  ReachMap TakeReach() { return std::exchange(news_, {}); }

 private:
  // What is known of reaching one goal on one pipeline.
  struct Route {
    std::vector<double> chances;  // Each op has that of reaching the goal.
    std::vector<int> drawn;
    std::map<const Op*, OpCases> cases;
    std::optional<Program> lead;  // This was the last to reach it alone.
    int turns = 0;
    int hits = 0;
    int misses = 0;
  };
  struct Goal {
    std::string function;       // The goal of having some ops has none.
    std::vector<double> hints;  // These are the chances at first.
    std::map<const Pipeline*, Route> routes = {};

    // Thousands of functions may differ, so a route is filled in on first use.
    Route& On(const Pipeline& pipeline);
  };

  std::optional<Program> Draw(Route& route);
  void Learn(size_t goal, const Execution::Module& module,
             const Result& result);

  ProgramSource& others_;
  Device device_;
  Random& random_;
  std::vector<Goal> goals_;  // Those of the functions come first.
  std::vector<size_t>
      order_;  // Each job takes the goals in an order of its own.
  FairShare<size_t> shares_;
  size_t goal_ = 0;
  bool is_under_way_ = false;  // The next batch that it hears of is its own.
  ReachMap news_;
};

// Returns the functions that the options name, or else those that differ from
// the baseline's, and has the worker watch them. Throws InputError.
std::vector<TargetFunction> WatchFunctions(const CampaignOptions& options,
                                           Builds builds,
                                           const Pipelines& pipelines);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_AIMED_SOURCE_H_
