#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "src/generate/liveness.h"
#include "src/oracle/compare.h"
#include "src/search/packer.h"
#include "src/search/program_source.h"
#include "src/search/support_model.h"
#include "src/search/tuning.h"
#include "tests/support/seeded_test.h"
#include "tests/triage/programs.h"

namespace xf {
namespace {

// A made-up target. It refuses every fourth op by name, and bfloat16 and
// submodules with messages that name nothing.
Verdict MadeUpTarget(const Facts& facts) {
  Verdict verdict{.outcome = Outcome::kUnsupported};
  for (const StatementFacts& statement : facts.statements) {
    if (statement.op->index % 4 == 3)
      verdict.refused.push_back(statement.op->name);
  }
  for (const char* fact : {"self:bfloat16", "submodule"}) {
    const bool present =
        std::ranges::any_of(facts.statements, [&](const StatementFacts& s) {
          return Has(s.facts, Fact::Parse(fact));
        });
    if (present && verdict.refused.empty())
      verdict.refused = {std::string("no ") + fact};
  }
  return verdict.refused.empty() ? Verdict() : verdict;
}

class ProgramSourceTest : public SeededTest {
 protected:
  KnownFaults faults_;
  ProgramSource source_{PipelineNamed("decomposed"), Device::kCpu, faults_};
};

TEST_F(ProgramSourceTest, LearnsWhatIsRefusedAndKeepsTheRest) {
  constexpr int kLearning = 1200;
  constexpr int kMeasured = 300;
  int refused = 0;
  for (int i = 0; i < kLearning + kMeasured; ++i) {
    const Candidate candidate = source_.Next(random_);
    const Verdict verdict = MadeUpTarget(candidate.facts);
    source_.support().Record(candidate.facts, verdict);
    source_.TestLessons(candidate, [](const Candidate& minimal) {
      return MadeUpTarget(minimal.facts);
    });
    refused +=
        i >= kLearning && verdict.outcome == Outcome::kUnsupported ? 1 : 0;
  }
  EXPECT_LT(refused, kMeasured / 10);
  std::vector<std::string> idle;
  for (const Op& op : AllOps()) {
    if (op.index % 4 != 3 && source_.support().Accepted(op) == 0)
      idle.push_back(op.name);
  }
  EXPECT_LE(idle.size(), AllOps().size() / 20) << testing::PrintToString(idle);
  EXPECT_GT(source_.support().RefusalCount(StatementFacts{
                .op = &OpNamed("neg"), .facts = ParseFacts("submodule")}),
            0);
  EXPECT_TRUE(source_.support().Refusals().contains("self:bfloat16"));

  const Path file = Path(testing::TempDir()) / "support.tsv";
  source_.support().Save(file);
  SupportModel reloaded;
  reloaded.Load(file);
  EXPECT_EQ(reloaded.Refusals(), source_.support().Refusals());
}

TEST_F(ProgramSourceTest, SteersAroundATriggerWithoutBanningItsOps) {
  const Trigger trigger{
      .statements = {
          {.facts = ParseFacts("is=view")},
          {.ops = {"copy_"}, .facts = ParseFacts("self:alias"), .links = {0}}}};
  faults_.Put({.id = "f",
               .pipeline = &PipelineNamed("functional"),
               .affected = {&PipelineNamed("functional")},
               .triggers = {trigger}});
  int triggered = 0;
  int copies = 0;
  size_t statements = 0;
  size_t live = 0;
  for (int i = 0; i < 200; ++i) {
    const Candidate next = source_.Next(random_);
    const Program& program = next.program;
    const Evaluation& evaluation = next.evaluation;
    EXPECT_FALSE(evaluation.eager.mutates_shared);
    triggered += Match(trigger, next.facts) ? 1 : 0;
    for (size_t s = 0; s < program.statements.size(); ++s, ++statements) {
      copies += program.statements[s].op->name == "copy_" ? 1 : 0;
      live += IsLive(program, evaluation, s, Device::kCpu) ? 1 : 0;
    }
  }
  EXPECT_LE(triggered, 4);
  EXPECT_GE(copies, 20);
  EXPECT_GE(live * 100, statements * 70);
  RecordProperty("live_percent", static_cast<int>(live * 100 / statements));
}

TEST_F(ProgramSourceTest, APipelineAboutDevicesGetsMoreWritesAfterTransfers) {
  const auto written = [&](const std::string& pipeline) {
    ProgramSource source(PipelineNamed(pipeline), Device::kCpu, faults_);
    int count = 0;
    for (int i = 0; i < 300; ++i) {
      const Candidate candidate = source.Next(random_);
      for (const StatementFacts& s : candidate.facts.statements) {
        if ((s.op->name == "to.device" || s.op->name == "to.other") &&
            Has(s.facts, Fact::Parse("result:written-later")))
          ++count;
      }
    }
    return count;
  };
  EXPECT_GT(written("portable"), written("export") * 2);
}

TEST_F(ProgramSourceTest, APackDoesWhatItsMembersDo) {
  std::vector<Candidate> members;
  std::vector<Leaf> expected;
  while (members.size() < 8) {
    Candidate candidate = source_.Next(random_);
    if (!IsPackable(candidate)) continue;
    std::ranges::copy(candidate.evaluation.eager.calls[1].outputs,
                      std::back_inserter(expected));
    members.push_back(std::move(candidate));
  }
  const Program pack =
      ParseProgram(FormatProgram(Pack(members)), "pack").program;
  const Evaluation evaluation = Evaluate(pack, Device::kCpu);
  ASSERT_TRUE(evaluation.valid()) << evaluation.rejection->reason;
  EXPECT_EQ(Compare({{.outputs = expected}}, {evaluation.eager.calls[1]},
                    Promise::kOutputs)
                .detail,
            "");
}

TEST_F(ProgramSourceTest, APackKeepsAMembersContainer) {
  std::vector<Candidate> members;
  while (members.size() < 2) {
    Candidate candidate = source_.Next(random_);
    candidate.program.nesting =
        members.empty() ? Nesting::kTuple : Nesting::kDict;
    if (IsPackable(candidate)) members.push_back(std::move(candidate));
  }
  EXPECT_EQ(Pack(members).nesting, Nesting::kDict);
}

TEST_F(ProgramSourceTest,
       ALessonOnAWholeOpStandsOnlyIfAMinimalProgramBearsItOut) {
  const Program program = WithTwoInputs(
      "u = to.dtype(x, int32)\nv = flip(u, [0])\nw = neg(v)\nreturn w");
  const Candidate refused{program, Evaluate(program, Device::kCpu),
                          FactsOf(program)};
  const Verdict refusal{.outcome = Outcome::kUnsupported, .refused = {"flip"}};
  for (const bool alone_too : {true, false}) {
    ProgramSource source(PipelineNamed("relax-fx"), Device::kCpu, faults_);
    source.Learn(refused.facts, refusal);
    EXPECT_TRUE(source.support().Refusals().empty());
    int tests = 0;
    for (int i = 0; i < 3; ++i) {
      source.TestLessons(refused, [&](const Candidate& minimal) {
        ++tests;
        EXPECT_EQ(minimal.program.statements.size(), 1);
        return alone_too ? refusal : Verdict();
      });
      source.Learn(refused.facts, refusal);
    }
    EXPECT_GE(tests, 1);
    EXPECT_EQ(source.support().Refusals().contains("flip@method"), alone_too);
    EXPECT_EQ(source.support().RefusalCount(OpNamed("flip")) > 0, alone_too);
    EXPECT_GT(source.support().RefusalCount(refused.facts.statements[1]), 0);
  }
}

TEST(PackSizeTest, FollowsHowOftenProgramsFail) {
  PackSize size;
  for (int i = 0; i < 200; ++i) size.Record(true);
  EXPECT_EQ(size.Next(), tuning::kLargestPack);
  for (int i = 0; i < 200; ++i) size.Record(i % 2 == 0);
  EXPECT_EQ(size.Next(), 1);
}

TEST(SupportTest, AnOlderCacheDoesNotUndoALesson) {
  const Facts facts = FactsOf(WithTwoInputs("v = flip(x, [0])\nreturn v"));
  const Path file = Path(testing::TempDir()) / "older.tsv";
  SupportModel support;
  for (int i = 0; i < 6; ++i) support.Record(facts, {});
  support.Save(file);
  support.Record(facts,
                 {.outcome = Outcome::kUnsupported, .refused = {"flip"}});
  support.Load(file);
  EXPECT_GT(support.RefusalCount(OpNamed("flip")), 0);
}

TEST(SupportTest, AnErrorIsAvoidedOnlyWhileItIsOnTheList) {
  const Facts facts = FactsOf(WithTwoInputs("v = flip(x, [0])\nreturn v"));
  SupportModel support;
  for (int i = 0; i < 3; ++i) {
    support.Record(facts, {.outcome = Outcome::kDiffers,
                           .kind = Kind::kError,
                           .signature = "KeyError in f"});
  }
  EXPECT_EQ(support.RefusalCount(OpNamed("flip")), 0);
  support.AvoidErrors({"KeyError in f"});
  EXPECT_GT(support.RefusalCount(OpNamed("flip")), 0);
  EXPECT_TRUE(support.Refusals().empty());
}

}  // namespace
}  // namespace xf
