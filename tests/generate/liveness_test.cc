#include "src/generate/liveness.h"

#include "src/oracle/compare.h"
#include "src/program/text.h"
#include "tests/generate/samples.h"
#include "tests/support/seeded_test.h"

namespace xf {
namespace {

using LivenessTest = SeededTest;

std::vector<bool> Liveness(const Program& program) {
  const Evaluation evaluation = Evaluate(program, Device::kCpu);
  std::vector<bool> live;
  for (size_t i = 0; i < program.statements.size(); ++i) {
    live.push_back(IsLive(program, evaluation, i, Device::kCpu));
  }
  return live;
}

TEST_F(LivenessTest, TellsWhatShowsFromWhatDoesNot) {
  Program program = ParseProgram(R"(xf 1
      input x float32 [2] data=[1, 2]
      same = to.dtype(x, float32)  # As a copy, it would take the last write.
      unused = neg(x)
      neg_(x)                      # Overwritten.
      zero_(same)
      return x)",
                                 "a.xf")
                        .program;
  EXPECT_EQ(Liveness(program), std::vector<bool>({true, false, false, true}));
  PruneDeadWrites(program, Device::kCpu);
  EXPECT_EQ(Liveness(program), std::vector<bool>({true, false, true}));
  EXPECT_TRUE(IsWorthTracing(program));
  program.statements = {program.statements[1]};
  EXPECT_FALSE(IsWorthTracing(program));
}

TEST_F(LivenessTest, AWriteIsAddedWhereAnAliasOrACopyWouldNotShow) {
  const auto added = [&](const std::string& body) {
    Program program = ParseProgram("xf 1\ninput x float32 [2] data=[1, 2]\n" +
                                       body + "\nreturn v",
                                   "a.xf")
                          .program;
    const size_t length = program.statements.size();
    RevealAliasing(program, Device::kCpu, random_);
    EXPECT_EQ(program.outputs.size(), 1 + program.statements.size() - length);
    return program.statements.size() - length;
  };
  EXPECT_EQ(added("v = to.dtype(x, float32)"), 1);
  EXPECT_EQ(added("v = to.dtype(x, float64)"), 1);
  EXPECT_EQ(added("v = mul.Scalar(x, 1)"), 1);
  EXPECT_EQ(added("v = mul.Scalar(x, 2)"), 0);
  EXPECT_EQ(added("v = to.dtype(x, float32)\nneg_(x)"), 0);
}

TEST_F(LivenessTest, MostStatementsThatReachATracerAreLive) {
  double live = 0;
  double all = 0;
  for (auto& [program, eager] : Sample(500, Device::kCpu, random_)) {
    SCOPED_TRACE(FormatProgram(program));
    PruneDeadWrites(program, Device::kCpu);
    ASSERT_EQ(Compare(eager.calls, Evaluate(program, Device::kCpu).eager.calls,
                      Promise::kAliasing)
                  .detail,
              "");
    if (!IsWorthTracing(program)) continue;
    for (const bool each : Liveness(program)) {
      live += each ? 1 : 0;
      ++all;
    }
  }
  std::cout << "share of live statements: " << live / all << "\n";
  EXPECT_GE(live / all, 0.7);
}

}  // namespace
}  // namespace xf
