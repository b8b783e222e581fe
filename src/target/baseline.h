// The build that the one under test is compared with. It is asked only about
// what is not ok.

#ifndef EXPORTFUZZ_SRC_TARGET_BASELINE_H_
#define EXPORTFUZZ_SRC_TARGET_BASELINE_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "src/oracle/regression.h"
#include "src/target/checker.h"
#include "src/target/trials.h"

namespace xf {

struct BaselineResult {
  Change change = Change::kUnknown;
  Verdict before;  // The baseline's.
  // These two are set once both builds have run the program again.
  bool confirmed = false;  // The change is no accident.
  bool flaky = false;      // The verdict here comes and goes.

  bool known() const { return change > Change::kUnjudged; }
  bool unjudged() const { return change == Change::kUnjudged; }
  bool regression() const { return change == Change::kRegression; }
  // Says which build could not run the program, and why.
  std::string WhyUnjudged(const Pipeline& pipeline, const Verdict& now) const;
};

inline bool CouldFailAGate(const BaselineResult& against) {
  return against.regression() || against.unjudged();
}

// A program that is refused or skipped is a fault only if the baseline took it.
inline bool IsFault(const Verdict& verdict, const BaselineResult& against) {
  return verdict.differs() || CouldFailAGate(against);
}

class Baseline {
 public:
  // There is none, and every comparison is unknown.
  Baseline() = default;
  // The same, if `python` is empty. Starts no process until one is needed.
  Baseline(const Path& python, CheckerOptions of_target);
  explicit Baseline(std::unique_ptr<Checker> checker)
      : checker_(std::move(checker)) {}

  bool given() const { return checker_ != nullptr; }
  // Requires `given()`.
  Checker& checker() { return *checker_; }
  Versions versions() { return given() ? checker_->versions() : Versions(); }

  bool Runs(const Pipeline& pipeline) {
    return given() && checker_->Unavailable(pipeline).empty();
  }
  // A baseline that fails everything would hide every regression, so this
  // throws HarnessError unless it is healthy on those of `pipelines` it runs.
  void RequireHealthy(const Pipelines& pipelines);
  // A sentence on the packages that both builds import from the same files, in
  // which no regression can show. It is empty if there are none.
  std::string SharedWith(Checker& target);

  // `now` is the verdict of the build under test.
  BaselineResult Compare(const Program& program, const Pipeline& pipeline,
                         const Verdict& now, Effort effort = Effort::kNormal);

  // A fault that comes and goes may pass on the baseline by chance. So both
  // builds run the module again, until it is clear whether
  // they differ, or the target's deadline has passed. A change that is not
  // confirmed is kNone. If the baseline fails about as often, its verdict
  // becomes `now`.
  BaselineResult Confirm(Checker& target, const Verdict& now,
                         BaselineResult first,
                         const std::function<Verdict(Checker&)>& run);
  BaselineResult Confirm(Checker& target, const Verdict& now,
                         BaselineResult first, const Program& program,
                         const Pipeline& pipeline);

 private:
  std::unique_ptr<Checker> checker_;
  int false_alarms_ = 0;  // So many changes have turned out to be accidents.
};

struct Builds {
  Checker& target;
  Baseline& baseline;
};

// A program that differs, or that is refused although it used to pass.
struct Difference {
  Program program;
  const Pipeline* pipeline = nullptr;
  Verdict verdict;
  BaselineResult against = {};  // It is unknown until the baseline is asked.
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TARGET_BASELINE_H_
