// What a job does with a difference: put it down to a reported fault, or
// investigate and file it. Also rechecks the known faults.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_TRIAGE_DESK_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_TRIAGE_DESK_H_

#include <string>
#include <vector>

#include "src/campaign/store.h"

namespace xf {

class TriageDesk {
 public:
  TriageDesk(Checker& checker, Store& store, Seconds deadline)
      : checker_(checker), store_(store), deadline_(deadline) {}

  struct Handled {
    bool is_new = false;
    bool known = false;  // It came down to a fault of the known list.
    // No trigger explains it, but a reported fault has its very message.
    bool lookalike = false;
  };
  // Without `lookalikes`, such a difference is left uninvestigated.
  Handled Handle(const Program& program, const Pipeline& pipeline,
                 const Verdict& verdict, bool lookalikes);

  // False if the fault is known, and its own program shows it to be gone.
  bool CountHits(const std::string& id, int64_t count);

  // Where this campaign can run the fault's program; null if nowhere.
  const Pipeline* PipelineFor(const Fault& fault);
  void Recheck(const std::string& id, bool file = false);

  void SaveHits();
  // The titles of the findings made since the last call.
  std::vector<std::string> TakeNews() { return std::exchange(news_, {}); }

 private:
  Checker& checker_;
  Store& store_;
  Seconds deadline_;
  Hits hits_;
  std::vector<std::string> news_;
};

// Throws HarnessError unless the pipeline passes its self-test, at the latest
// in a fresh worker.
void RequireHealthy(Checker& checker, const Pipeline& pipeline);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_TRIAGE_DESK_H_
