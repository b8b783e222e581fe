#include <gtest/gtest.h>

#include <algorithm>
#include <memory>

#include "src/campaign/rechecks.h"
#include "src/search/tuning.h"
#include "src/store/folder_lock.h"
#include "src/store/summary.h"
#include "tests/support/stand_in.h"
#include "tests/triage/programs.h"

namespace xf {
namespace {

constexpr const char* kLong =
    "a = neg(x)\nb = flip(a, [0])\nc = mul.Tensor(b, y)\nd = sub.Tensor(c, "
    "x)\nreturn d";
constexpr const char* kFlips = "v = flip(y, [1])\nw = neg(v)\nreturn w";
constexpr const char* kRolls = "v = roll(y, [1])\nw = neg(v)\nreturn w";

// A campaign's folder, and the job that works in it.
class TriagerTest : public testing::Test {
 protected:
  void SetUp() override { Begin(); }

  // Starts another run in the same folder.
  void Begin(Seconds deadline = Seconds::max()) {
    std::vector<StandIn::Rule> rules =
        target_ ? target_->rules : std::vector<StandIn::Rule>();
    target_.emplace(Pipelines{&pipeline_}, deadline).rules = std::move(rules);
    store_.emplace(folder_, known_).BeginRun();
    findings_.emplace(Builds{*target_, baseline_}, *store_);
    options_.clock = [this] { return target_->time(); };
    triager_.emplace(*findings_, options_);
  }

  StandIn& GateOnRegressions() {
    auto older = std::make_unique<StandIn>(Pipelines{&pipeline_});
    StandIn& build = *older;
    baseline_ = Baseline(std::move(older));
    options_ = {.question = Question::kRegression, .investigates_old = false};
    Begin();
    return build;
  }

  void Meet(const std::string& body) {
    const Program program = WithTwoInputs(body);
    const Verdict verdict =
        target_->CheckOne(program, pipeline_, Effort::kScreen).verdict;
    ASSERT_FALSE(verdict.ok());
    triager_->Take({{program, &pipeline_, verdict,
                     baseline_.Compare(program, pipeline_, verdict)}});
  }

  void Finish() {
    while (triager_->CountReductions() > 0) triager_->Reduce();
    while (triager_->CountLessons() > 0) triager_->Learn();
    triager_->Close();
    findings_->SaveHits();
    EXPECT_TRUE(findings_->record.AddsUp());
  }

  void Resume() {
    Begin();
    Corpus corpus(folder_ / "corpus");
    Rechecks rechecks(*findings_, *triager_, corpus, {});
    rechecks.Begin({&pipeline_}, Backlog(folder_).Entries());
    while (!rechecks.empty()) rechecks.RunNext();
    Finish();
  }

  // Puts the findings on the known list, and starts afresh.
  void Accept() {
    for (Fault fault : Found()) {
      fault.known = true;
      known_.Put(fault);
      std::filesystem::remove_all(store_->FolderOf(fault.id));
    }
    Begin();
  }

  std::vector<Fault> Found() const { return ReadFindings(folder_); }
  int64_t Ended(Ending ending) const {
    return findings_->record.differences.Count(ending);
  }
  Status Outcome() const {
    Summary summary{.ended = true,
                    .question = options_.question,
                    .record = findings_->record};
    summary.record.Count(pipeline_.name, {});
    return OutcomeOf(summary, Found()).status;
  }

  const Pipeline& pipeline_ = PipelineNamed("export");
  const Path folder_ =
      Path(testing::TempDir()) /
      testing::UnitTest::GetInstance()->current_test_info()->name();
  const FolderLock lock_{folder_};
  KnownFaults known_;
  TriageOptions options_;
  std::optional<StandIn> target_;
  Baseline baseline_;
  std::optional<Store> store_;
  std::optional<Findings> findings_;
  std::optional<Triager> triager_;
};

TEST_F(TriagerTest, ADifferenceIsAFindingAtOnceAndItsReductionReplacesIt) {
  target_->Spoil("flip");
  Meet(kLong);
  ASSERT_EQ(Found().size(), 1);
  EXPECT_TRUE(Found()[0].IsUnreduced());
  EXPECT_EQ(Outcome(), Status::kFail);
  Finish();
  ASSERT_EQ(Found().size(), 1);
  EXPECT_EQ(Found()[0].program.statements.size(), 1);
  EXPECT_EQ(findings_->news, std::vector{Found()[0].title});
  EXPECT_TRUE(Backlog(folder_).Files().empty());
}

TEST_F(TriagerTest, ASlowReductionGoesInSlicesAndLetsAQuickOnePass) {
  // Only the whole program shows it, so the reducer has to try everything.
  target_->rules = {[](const Program& program, const Pipeline&, Effort) {
    return Result{.verdict = program.statements.size() >= 12
                                 ? Verdict::Differs(Kind::kShape, "")
                                 : Verdict()};
  }};
  target_->Spoil("roll", "another");
  std::string slow = "v0 = neg(x)\n";
  for (int i = 1; i < 12; ++i)
    slow += "v" + std::to_string(i) + " = flip(v" + std::to_string(i - 1) +
            ", [0])\n";
  Meet(slow + "return v11");
  Meet(kRolls);
  for (int slice = 0; slice < 2; ++slice) {
    const Seconds begun = target_->time();
    triager_->Reduce();
    EXPECT_LT(target_->time() - begun, tuning::kSlice + Seconds(0.5));
  }
  EXPECT_EQ(findings_->news.size(), 1);
  EXPECT_EQ(triager_->CountReductions(), 1);
  Finish();
  EXPECT_TRUE(std::ranges::all_of(Found(), &Fault::minimal));
}

TEST_F(TriagerTest,
       OneLineThatSpoilsManyOpsIsOneFindingThatLearnsTheirTriggers) {
  for (const char* op : {"flip", "roll", "abs"}) target_->Spoil(op, "build");
  Meet(kFlips);
  Meet(kRolls);
  EXPECT_EQ(Found().size(), 1);
  Finish();
  Meet("v = abs(x)\nreturn v");
  Finish();
  ASSERT_EQ(Found().size(), 1);
  EXPECT_EQ(Found()[0].hits, 3);
  EXPECT_FALSE(
      store_->faults()
          .SetOffBy(FactsOf(WithTwoInputs("v = abs(y)\nreturn v")), pipeline_)
          .empty());
}

TEST_F(TriagerTest, FaultsWithNoStepAreToldApartByTheirPrograms) {
  target_->Spoil("flip");
  target_->Spoil("roll");
  for (const char* body : {kFlips, kRolls, kLong}) Meet(body);
  Finish();
  EXPECT_EQ(Found().size(), 2);
  EXPECT_EQ(Ended(Ending::kFinding), 3);
}

TEST_F(TriagerTest,
       WhatTheTimeLeavesUnreducedFailsTheRunAndTheNextRunFinishesIt) {
  target_->Spoil("flip");
  target_->Spoil("roll");
  Begin(Now() - (2 * tuning::kGrace));
  Meet(kFlips);
  Meet(kRolls);
  Finish();
  EXPECT_EQ(std::tuple(Found().size(), Ended(Ending::kFinding),
                       Ended(Ending::kPending)),
            std::tuple(1, 1, 1));
  EXPECT_EQ(Outcome(), Status::kFail);
  Resume();
  EXPECT_EQ(std::ranges::count_if(Found(), &Fault::minimal), 2);
  EXPECT_EQ(Found().size(), 2);
  EXPECT_TRUE(Backlog(folder_).Files().empty());
}

TEST_F(TriagerTest, AKnownFaultPassesAndANewOneBesideItDoesNot) {
  target_->Spoil("flip", "known_pass");
  Meet(kFlips);
  Finish();
  Accept();
  Meet(kLong);
  Finish();
  EXPECT_EQ(std::pair(Ended(Ending::kKnown), Outcome()),
            std::pair(int64_t{1}, Status::kPass));
  target_->Spoil("roll", "new_pass");
  Meet("v = flip(x, [0])\nw = roll(y, [1])\nreturn v, w");
  Finish();
  EXPECT_EQ(Outcome(), Status::kFail);
}

TEST_F(TriagerTest, AWrongResultInsideATriggerIsNewIfAnotherStepMakesIt) {
  target_->Spoil("flip", "known_pass");
  Meet(kFlips);
  Finish();
  Accept();
  target_->rules.clear();
  target_->Spoil("flip", "new_pass");
  Meet(kFlips);
  Finish();
  EXPECT_EQ(std::pair(Ended(Ending::kKnown), Outcome()),
            std::pair(int64_t{0}, Status::kFail));
}

TEST_F(TriagerTest, AKnownFaultThatIsHitTooOftenFromOutsideItsTriggersIsNew) {
  target_->Spoil("flip", "known_pass");
  Meet(kFlips);
  Finish();
  Fault entry = Found().at(0);
  Accept();
  entry.known = true;
  entry.triggers[0].statements[0].facts = ParseFacts("self:int64");
  known_.Put(entry);
  Begin();
  triager_->NotePrograms({{pipeline_.name, {.sent = 20}}});
  for (int hit = 0; hit <= tuning::kPatience; ++hit) {
    EXPECT_EQ(Outcome(), Status::kPass);
    Meet(kLong);
    Finish();
  }
  EXPECT_EQ(Outcome(), Status::kFail);
}

TEST_F(TriagerTest, AGateLeavesOldFaultsAloneAndFailsOnARegression) {
  target_->Spoil("flip");
  target_->Spoil("roll");
  GateOnRegressions().Spoil("flip");
  Meet(kFlips);
  Finish();
  EXPECT_EQ(std::tuple(Ended(Ending::kOld), Found().size(), Outcome()),
            std::tuple(1, 0, Status::kPass));
  Meet(kRolls);
  Finish();
  EXPECT_TRUE(Found().at(0).IsRegression());
  EXPECT_EQ(Outcome(), Status::kFail);
}

TEST_F(TriagerTest, AGateKeepsAnUnreducedFindingThatItsBaselineHasToo) {
  target_->Spoil("flip");
  Meet(kFlips);
  GateOnRegressions().Spoil("flip");
  Resume();
  EXPECT_EQ(std::pair(Found().size(), Outcome()),
            std::pair(size_t{1}, Status::kPass));
}

TEST_F(TriagerTest, AFindingIsHeldAgainstEachBaselineWhateverItsVersions) {
  target_->Spoil("flip");
  Meet(kFlips);
  Finish();
  GateOnRegressions().Spoil("flip");
  Resume();
  EXPECT_EQ(Outcome(), Status::kPass);
  GateOnRegressions();
  Corpus corpus(folder_ / "corpus");
  Rechecks(*findings_, *triager_, corpus, {}).Begin({&pipeline_}, {});
  EXPECT_EQ(Outcome(), Status::kFail);
}

TEST_F(TriagerTest, ABaselineThatCannotJudgeIsNoPass) {
  target_->Spoil("flip");
  GateOnRegressions().rules = {[](const Program&, const Pipeline&, Effort) {
    return Result{.verdict = Verdict::Skipped("it cannot load it")};
  }};
  Meet(kFlips);
  Finish();
  EXPECT_EQ(Outcome(), Status::kInconclusive);
}

TEST_F(TriagerTest, WhatOnlyScreeningShowsIsNoFinding) {
  target_->rules = {[](const Program&, const Pipeline&, Effort effort) {
    return Result{.verdict = effort == Effort::kScreen
                                 ? Verdict::Differs(Kind::kValue, "")
                                 : Verdict()};
  }};
  Meet(kFlips);
  Finish();
  EXPECT_EQ(std::pair(Ended(Ending::kGone), Outcome()),
            std::pair(int64_t{1}, Status::kPass));
}

TEST_F(TriagerTest, AFindingIsFixedWhenItsProgramPassesAndComesBackWithIt) {
  target_->Spoil("flip");
  Meet(kFlips);
  Finish();
  const std::string id = Found().at(0).id;
  target_->rules.clear();
  Resume();
  EXPECT_EQ(store_->statuses().at(id), Rechecked::kFixed);
  target_->Spoil("flip");
  Begin();
  Meet(kLong);
  Finish();
  EXPECT_EQ(Found().size(), 1);
  EXPECT_EQ(store_->statuses().at(id), Rechecked::kPresent);
}

}  // namespace

}  // namespace xf
