#include "src/search/executor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>

#include "src/base/errors.h"
#include "src/program/python.h"
#include "tests/support/stand_in.h"
#include "tests/triage/programs.h"

namespace xf {
namespace {

using testing::ElementsAre;

// Six members have two statements and two outputs each. Number 4 has an `abs`.
class ExecutorTest : public testing::Test {
 protected:
  ExecutorTest() {
    for (size_t i = 0; i < 6; ++i) {
      const std::string first = i == 4 ? "v = abs(x)" : "v = neg(x)";
      batch_.programs.push_back(
          MakeCandidate(WithTwoInputs(first + "\nw = neg(y)\nreturn v, w"),
                        Device::kCpu)
              .value());
      batch_.programs.back().number = i;
    }
  }

  // The whole pack's verdict has this hint. Returns the size of each module.
  std::vector<size_t> SizesAfter(const Verdict& hint) {
    target_.rules = {[=](const Program& program, const Pipeline&, Effort) {
      Verdict verdict = program.statements.size() == 12 ? hint : Verdict();
      verdict.outcome = Outcome::kDiffers;
      verdict.kind = Kind::kValue;
      return HasOp(program, "abs") ? Result{.verdict = verdict} : Result();
    }};
    const Execution execution = Run();
    EXPECT_EQ(execution.found.size(), 1);
    EXPECT_EQ(execution.found.at(0).program, &batch_.programs[4]);
    const ProgramCounts counts = TallyOf(batch_, execution).sweep.at("export");
    EXPECT_EQ(
        std::tuple(counts.sent, counts.agreed, counts.differs, counts.lost),
        std::tuple(6, 5, 1, 0));
    std::vector<size_t> sizes;
    for (const Execution::Module& module : execution.modules)
      sizes.push_back(module.members.size());
    return sizes;
  }

  Execution Run() { return Executor({target_, baseline_}).Run(batch_); }

  StandIn& GiveBaseline() {
    auto older = std::make_unique<StandIn>(batch_.route);
    StandIn& build = *older;
    baseline_ = Baseline(std::move(older));
    return build;
  }

  Batch batch_{.route = PipelinesNamed({"export"})};
  StandIn target_{batch_.route};
  Baseline baseline_;
};

// Each member that has the op gets this verdict, and the pack tells them apart.
StandIn::Rule EachMemberWith(const std::string& op, const Verdict& verdict) {
  return [=](const Program& program, const Pipeline&, Effort) {
    Result result{.verdict = HasOp(program, op) ? verdict : Verdict()};
    for (size_t i = 0; i < program.statements.size(); i += 2)
      result.parts.push_back(program.statements[i].op->name == op ? verdict
                                                                  : Verdict());
    if (result.parts.size() == 1) result.parts.clear();
    return result;
  };
}

TEST_F(ExecutorTest, AMembersOwnRefusalCostsNoFurtherCheck) {
  target_.rules = {EachMemberWith("abs", {.outcome = Outcome::kUnsupported})};
  const ProgramCounts counts = TallyOf(batch_, Run()).sweep.at("export");
  EXPECT_EQ(std::tuple(counts.agreed, counts.unsupported, counts.lost),
            std::tuple(5, 1, 0));
  EXPECT_EQ(target_.checked.size(), 1);
}

TEST_F(ExecutorTest, OldFaultsOfMembersCostOneCheckOfTheBaseline) {
  target_.rules = {
      EachMemberWith("neg", Verdict::Differs(Kind::kValue, "it is wrong"))};
  StandIn& older = GiveBaseline();
  older.rules = target_.rules;
  const std::vector<Difference> found = Run().Differences();
  EXPECT_EQ(found.size(), 5);
  for (const Difference& each : found)
    EXPECT_EQ(each.against.change, Change::kNone);
  EXPECT_EQ(std::tuple(target_.checked.size(), older.checked.size()),
            std::tuple(1, 1));
}

TEST_F(ExecutorTest, AMemberThatTheBaselineTakesIsARegression) {
  target_.rules = {EachMemberWith("neg", {.outcome = Outcome::kUnsupported})};
  GiveBaseline().rules = {EachMemberWith("flip", {})};
  const std::vector<Difference> found = Run().Differences();
  EXPECT_EQ(found.size(), 5);
  for (const Difference& each : found) EXPECT_TRUE(each.against.regression());
}

TEST_F(ExecutorTest, AMemberThatIsWrongOnlyInCompanyGivesThePack) {
  const auto rule = EachMemberWith("abs", Verdict::Differs(Kind::kValue, ""));
  target_.rules = {
      [=](const Program& program, const Pipeline& pipeline, Effort effort) {
        return program.statements.size() > 2 ? rule(program, pipeline, effort)
                                             : Result();
      }};
  const Execution execution = Run();
  ASSERT_EQ(execution.found.size(), 1);
  EXPECT_EQ(execution.found[0].difference.program.statements.size(), 12);
  EXPECT_EQ(execution.answers.size(), 6);
}

TEST_F(ExecutorTest, MembersWhoseOutputsAreNamedGoAlone) {
  EXPECT_THAT(SizesAfter({.outputs = {3, 8, 9}}), ElementsAre(6, 1, 1, 4));
}

TEST_F(ExecutorTest, SoDoesTheMemberWhoseLineIsNamed) {
  const Program pack = Run().modules[0].program;
  for (const auto& [line, statement] : StatementsByLine(pack, Device::kCpu)) {
    if (statement == 8)
      EXPECT_THAT(SizesAfter({.places = {{.line = line}}}),
                  ElementsAre(6, 1, 5));
  }
}

TEST_F(ExecutorTest, AWrongHintHidesNoMember) {
  EXPECT_THAT(SizesAfter({.outputs = {0, 99}}), ElementsAre(6, 1, 2, 1, 1, 1));
}

TEST_F(ExecutorTest, WithNoHintTheHalfThatMustFailIsNotCheckedWhole) {
  EXPECT_THAT(SizesAfter({}), ElementsAre(6, 3, 1, 1, 1));
}

TEST_F(ExecutorTest, WhatOnlyThePackShowsIsADifferenceOfThePack) {
  target_.rules = {[](const Program& program, const Pipeline&, Effort) {
    return Result{.verdict = program.statements.size() > 10
                                 ? Verdict::Differs(Kind::kValue, "")
                                 : Verdict()};
  }};
  const Execution execution = Run();
  ASSERT_EQ(execution.found.size(), 1);
  EXPECT_EQ(execution.found[0].program, nullptr);
  EXPECT_EQ(execution.found[0].difference.program.statements.size(), 12);
  EXPECT_EQ(execution.answers.size(), 6);
}

TEST_F(ExecutorTest,
       AnInheritedFaultCountsOnceUnlessItIsARegressionBelowAnOldOne) {
  batch_.route = PipelinesNamed({"export", "saveload"});
  target_.Spoil("abs");
  EXPECT_EQ(Run().found.size(), 1);

  GiveBaseline().rules = {[](const Program&, const Pipeline& pipeline, Effort) {
    return Result{.verdict = pipeline.name == "export"
                                 ? Verdict::Differs(Kind::kValue, "it is wrong")
                                 : Verdict()};
  }};
  target_.rules.insert(
      target_.rules.begin(),
      [](const Program& program, const Pipeline& pipeline, Effort) {
        const bool fails = pipeline.name == "saveload" && HasOp(program, "abs");
        return Result{.verdict = fails ? Verdict::Differs(Kind::kDType, "")
                                       : Verdict()};
      });
  const std::vector<Difference> found = Run().Differences();
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(std::pair(found[0].pipeline->name, found[0].against.change),
            std::pair(std::string("saveload"), Change::kRegression));
  EXPECT_EQ(found[1].against.change, Change::kNone);
}

TEST_F(ExecutorTest, ARefusalIsAFaultOnlyIfTheBaselineTakesTheProgram) {
  target_.rules = {[](const Program& program, const Pipeline&, Effort) {
    return HasOp(program, "abs")
               ? Result{.verdict = {.outcome = Outcome::kUnsupported,
                                    .refused = {"abs"}}}
               : Result();
  }};
  EXPECT_TRUE(Run().found.empty());
  StandIn& older = GiveBaseline();
  EXPECT_TRUE(Run().found.at(0).difference.against.regression());
  older.rules = target_.rules;
  EXPECT_TRUE(Run().found.empty());
}

TEST_F(ExecutorTest, APackThatHangsWhenTheTimeIsUpIsLostAndFound) {
  StandIn late(batch_.route, Now());
  late.rules = {[](const Program&, const Pipeline&, Effort) {
    return Result{.verdict = Verdict::Differs(Kind::kHang, "")};
  }};
  const Execution execution = Executor({late, baseline_}).Run(batch_);
  EXPECT_EQ(late.checked.size(), 1);
  EXPECT_EQ(TallyOf(batch_, execution).sweep.at("export").lost, 6);
  EXPECT_EQ(execution.found.size(), 1);
}

TEST_F(ExecutorTest, APipelineThatFailsEverythingIsBroken) {
  target_.sickness = "it is sick";
  target_.Spoil("abs");
  EXPECT_NO_THROW(Run());
  target_.Spoil("neg");
  EXPECT_THROW(Run(), HarnessError);
}

}  // namespace

}  // namespace xf
