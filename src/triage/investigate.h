// Turns a difference into a fault: confirmed, blamed and minimal. The reduction
// can be stopped at any check, and taken up again.

#ifndef EXPORTFUZZ_SRC_TRIAGE_INVESTIGATE_H_
#define EXPORTFUZZ_SRC_TRIAGE_INVESTIGATE_H_

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/target/baseline.h"
#include "src/triage/known.h"

namespace xf {

class Investigation {
 public:
  // Runs nothing yet. Its fault is the difference as it is.
  Investigation(Builds builds, const Difference& difference);

  // The fault has an id from its content, and once it is minimal a trigger.
  const Fault& fault() const { return fault_; }
  const Difference& difference() const { return now_; }
  const std::string& graph() const { return graph_; }

  // Runs the program on the real route, moves to the earliest pipeline that
  // shows it, and blames a step. Returns false if it does not come back.
  bool Confirm();
  // Runs both builds until it is clear whether this is a regression.
  void ConfirmRegression();
  // Reduces until it is done, and then returns true, or until `is_over`. It
  // keeps out of the triggers of `reported`, and a regression stays one. If the
  // result does not repeat, the fault is the first difference, and is flaky.
  bool Reduce(const KnownFaults& reported,
              const std::function<bool()>& is_over);
  // Takes the program as minimal, and gives the fault its trigger.
  void Conclude();

 private:
  bool Shrink(const KnownFaults& reported,
              const std::function<bool()>& is_over);
  bool Persists(const Program& program, const Evaluation& evaluation);
  bool KeepsOrigin();
  bool MoveToEarliest();
  bool MoveToRoot();
  void Blame();
  void Name();

  Builds builds_;
  Difference first_;
  Difference now_;
  Fault fault_;
  std::string graph_;
  Effort effort_ = Effort::kScreen;  // The reducer's candidates get this.
  std::set<std::string> tried_;
  std::set<std::string> passing_;  // These did not stop, and have no data.
  std::vector<Facts> failing_;     // These forms had the fault, at this length.
};

// What a fault stores of the result; empty if that is unknown.
std::optional<OnBaseline> Stored(Baseline& baseline,
                                 const BaselineResult& result);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_INVESTIGATE_H_
