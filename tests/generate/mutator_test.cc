#include "src/generate/mutator.h"

#include "src/oracle/compare.h"
#include "src/program/text.h"
#include "tests/generate/samples.h"
#include "tests/support/seeded_test.h"

namespace xf {
namespace {

class MutatorTest : public SeededTest {
 protected:
  // Applies `edit` to samples, and again to its own results. Most results must
  // exist and be new, and all must be valid.
  template <typename Edit>
  void ExpectValidEdits(size_t samples, const Edit& edit) {
    size_t changed = 0;
    for (const Device device : {Device::kCpu, Device::kSim}) {
      for (auto& [program, eager] : Sample(samples, device, random_)) {
        const Swarm swarm = Swarm::Draw(random_);
        for (int round = 0; round < 3; ++round) {
          const std::optional<Generated> edited = edit(program, swarm, device);
          if (!edited) continue;
          const std::string text = FormatProgram(edited->program);
          SCOPED_TRACE(text);
          changed += text != FormatProgram(program);
          program = ParseProgram(text, "edited.xf").program;
          ASSERT_EQ(FormatProgram(program), text);
          const Evaluation evaluation = Evaluate(program, device);
          ASSERT_TRUE(evaluation.valid()) << evaluation.rejection->reason;
          ASSERT_EQ(Compare(edited->eager.calls, evaluation.eager.calls,
                            Promise::kAliasing)
                        .detail,
                    "");
        }
      }
    }
    EXPECT_GT(changed, 3 * samples);
  }
};

TEST_F(MutatorTest, EveryMutationKeepsProgramsValid) {
  for (size_t i = 0; i < weights::kMutation.size(); ++i) {
    SCOPED_TRACE(testing::Message() << "mutation " << i);
    ExpectValidEdits(200, [&](const Program& program, const Swarm& swarm,
                              Device device) {
      return Mutate(program, static_cast<Mutation>(i), swarm, device, random_);
    });
  }
}

TEST_F(MutatorTest, SplicingKeepsProgramsValid) {
  ExpectValidEdits(
      200, [&](const Program& program, const Swarm& swarm, Device device) {
        return Splice(program, Sample(1, device, random_)[0].program, swarm,
                      device, random_);
      });
}

TEST_F(MutatorTest, ExtendingKeepsProgramsValid) {
  ExpectValidEdits(
      100, [&](const Program& program, const Swarm& swarm, Device device) {
        return Extend(program, program.statements.size() + 5, swarm, device,
                      random_);
      });
}

}  // namespace
}  // namespace xf
