// The build that the one under test is compared with. It is asked only about
// what differs or is refused.

#ifndef EXPORTFUZZ_SRC_TARGET_BASELINE_H_
#define EXPORTFUZZ_SRC_TARGET_BASELINE_H_

#include <optional>
#include <vector>

#include "src/oracle/regression.h"
#include "src/target/checker.h"

namespace xf {

struct BaselineResult {
  Change change = Change::kUnknown;
  Verdict before;  // The baseline's.

  bool known() const { return change != Change::kUnknown; }
  bool regression() const { return change == Change::kRegression; }
};

// A refusal is a fault only if the baseline took the program.
inline bool IsFault(const Verdict& verdict, const BaselineResult& against) {
  return verdict.differs() || against.regression();
}

class Baseline {
 public:
  // There is none, and every comparison is unknown.
  Baseline() = default;
  // The same, if `python` is empty. Starts no process until one is needed.
  Baseline(const Path& python, CheckerOptions of_target);

  bool given() const { return checker_.has_value(); }
  // Requires `given()`.
  Checker& checker() { return checker_.value(); }
  Versions versions() { return given() ? checker_->versions() : Versions(); }

  bool Runs(const Pipeline& pipeline) {
    return given() && checker_->Unavailable(pipeline).empty();
  }
  // A baseline that fails everything would hide every regression, so this
  // throws HarnessError unless it is healthy on those of `pipelines` it runs.
  void RequireHealthy(const Pipelines& pipelines);

  // `now` is the verdict of the build under test.
  BaselineResult Compare(const Program& program, const Pipeline& pipeline,
                         const Verdict& now, Effort effort = Effort::kNormal);
  // Asks both builds on the real route, each in a worker that has run nothing.
  BaselineResult CompareAfresh(Checker& target, const Program& program,
                               const Pipeline& pipeline);

 private:
  std::optional<Checker> checker_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TARGET_BASELINE_H_
