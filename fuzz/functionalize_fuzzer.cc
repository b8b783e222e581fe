// Eager against functionalized under libFuzzer, guided by features of the
// program.

#include <array>

#include "fuzz/driver.h"
#include "fuzz/features.h"
#include "src/target/native.h"

namespace xf {
namespace {

XF_EXTRA_COUNTERS std::array<uint8_t, 1 << 16> features;

class Functionalize : public FuzzTarget {
 public:
  std::span<uint8_t> counters() override { return features; }

  Swarm DrawSwarm(Random& random) override { return Swarm::DrawNative(random); }

  void Check(const Program& program, const Evaluation& evaluation) override {
    const Verdict verdict =
        CheckNatively(program, evaluation.eager, kFuzzedDevice);
    if (verdict.differs() &&
        !(verdict.signature.empty()
              ? !Known()
                     .SetOffBy(Describe(program, evaluation), pipeline_)
                     .empty()
              : HasKnownMessage(verdict)))
      ReportDifference(program, pipeline_, verdict);
    // Keeping the others would breed programs that can show nothing new.
    if (verdict.outcome != Outcome::kOk) return;
    for (const uint64_t feature : FeaturesOf(program, evaluation))
      features[feature % features.size()] = 1;
  }

 private:
  const Pipeline& pipeline_ = PipelineNamed("functionalize");
};

}  // namespace

FuzzTarget& TheTarget() {
  static Functionalize target;
  return target;
}

}  // namespace xf
