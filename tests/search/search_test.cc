#include "src/search/search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "src/oracle/compare.h"
#include "src/search/aimed_source.h"
#include "src/search/suite_source.h"
#include "src/search/tuning.h"
#include "tests/support/seeded_test.h"
#include "tests/support/stand_in.h"
#include "tests/triage/programs.h"

namespace xf {
namespace {

// It refuses every fourth op by name, and bfloat16 with a message that names
// nothing.
Result Picky(const Program& program, const Pipeline& /*pipeline*/,
             Effort /*effort*/) {
  Verdict verdict{.outcome = Outcome::kUnsupported};
  bool has_bfloat16 = false;
  for (const StatementFacts& statement : FactsOf(program).statements) {
    if (statement.op->index % 4 == 3 && !statement.op->MarksBlock())
      verdict.refused.push_back(statement.op->name);
    has_bfloat16 =
        has_bfloat16 || Has(statement.facts, Fact::Parse("self:bfloat16"));
  }
  if (has_bfloat16 && verdict.refused.empty())
    verdict.refused = {"no such dtype"};
  return {.verdict = verdict.refused.empty() ? Verdict() : verdict};
}

class SearchTest : public SeededTest {
 protected:
  void Start(const std::vector<std::string>& names) {
    const Pipelines pipelines = PipelinesNamed(names);
    search_.emplace(options_, pipelines, faults_, random_);
    source_.emplace(search_->support(), pipelines, std::vector<Program>(),
                    Device::kCpu, random_);
  }

  // Runs so many programs, each at its pipeline's declared cost.
  std::vector<Batch> Run(size_t programs, ProgramSource* other = nullptr) {
    ProgramSource& source = other != nullptr ? *other : *source_;
    std::vector<Batch> batches;
    for (size_t made = 0; made < programs && !source.Leaders().empty();) {
      const Batch& batch = batches.emplace_back(
          search_->Draw(source, source.Leaders(), programs - made));
      const Execution execution = Executor({target_, none_}).Run(batch);
      search_->Hear(execution);
      source.Hear(execution);
      search_->Charge(Seconds(batch.route.back()->seconds) *
                      batch.programs.size());
      tally_ += TallyOf(batch, execution);
      made += batch.programs.size();
    }
    return batches;
  }

  static int Count(const std::vector<Batch>& batches,
                   const std::function<bool(const Candidate&)>& holds) {
    int count = 0;
    for (const Batch& batch : batches)
      count += static_cast<int>(std::ranges::count_if(batch.programs, holds));
    return count;
  }

  CampaignOptions options_;
  KnownFaults faults_;
  StandIn target_{{}};
  Baseline none_;
  Tally tally_;
  std::optional<Search> search_;
  std::optional<RandomSource> source_;
};

TEST_F(SearchTest, LearnsWhatIsRefusedAndKeepsTheRest) {
  Start({"decomposed"});
  target_.rules = {Picky};
  Run(500);
  tally_ = {};
  Run(200);
  EXPECT_LT(tally_.pipelines.at("decomposed").unsupported, 50);
  const Support& support = search_->support().begin()->second;
  const auto refused = std::ranges::count_if(AllOps(), [&](const Op& op) {
    return op.index % 4 != 3 && support.Refusals(op) > 0;
  });
  EXPECT_LE(refused, AllOps().size() / 20);
  EXPECT_GT(support.Refusals(FactsOf(WithTwoInputs(
                "v = to.dtype(x, bfloat16)\nw = neg(v)\nreturn w"))),
            0);
  EXPECT_EQ(support.Refusals(
                FactsOf(WithTwoInputs("v = to.dtype(x, int32)\nreturn v"))),
            0);

  const Path file = Path(testing::TempDir()) / "support.tsv";
  support.Save(file);
  Support reloaded(PipelineNamed("decomposed"));
  reloaded.Load(file);
  EXPECT_GT(support.RefusedOps().size(), AllOps().size() / 10);
  EXPECT_EQ(reloaded.RefusedOps(), support.RefusedOps());
}

TEST(SupportTest, OnlyWhatTheBaselineRefusesTooIsALesson) {
  const Facts facts =
      FactsOf(WithTwoInputs("v = flip(x, [0])\nw = neg(v)\nreturn w"));
  const Verdict both{.outcome = Outcome::kUnsupported,
                     .refused = {"flip", "neg"}};
  const Verdict one{.outcome = Outcome::kUnsupported, .refused = {"flip"}};
  Support support(PipelineNamed("decomposed"));
  support.Record(facts, both, {.change = Change::kRegression});
  EXPECT_EQ(support.Refusals(facts), 0);
  support.Record(facts, both, {Change::kNone, one});
  EXPECT_EQ(support.RefusedOps(),
            (std::map<std::string, std::string>{{"flip@method", "flip"}}));
  support.Record(facts, {});
  EXPECT_EQ(support.Refusals(facts), 0);
}

TEST(SupportTest, TheCacheDoesNotBringBackALessonThatWasUnlearned) {
  const Facts facts =
      FactsOf(WithTwoInputs("v = to.dtype(x, int32)\nw = neg(v)\nreturn w"));
  const Path file = Path(testing::TempDir()) / "older.tsv";
  Support support(PipelineNamed("decomposed"));
  for (int i = 0; i < 4; ++i)
    support.Record(
        facts, {.outcome = Outcome::kUnsupported, .refused = {"no reason"}});
  support.Save(file);
  ASSERT_GT(support.Refusals(facts), 0);
  support.Record(facts, {});
  support.Load(file);
  EXPECT_EQ(support.Refusals(facts), 0);
}

TEST_F(SearchTest, AKnownTriggerGetsOnlyALittleOfTheTime) {
  const Pipeline* pipeline = &PipelineNamed("functional");
  const Trigger trigger{
      .statements = {{.facts = ParseFacts("is=view")},
                     {.facts = ParseFacts("is=write"), .links = {0}}}};
  const auto sets_off = [&](const Candidate& each) {
    return Match(trigger, each.facts).has_value();
  };
  Start({"decomposed"});
  const int usual = Count(Run(400), sets_off);
  faults_.Put({.id = "f",
               .pipeline = pipeline,
               .kind = Kind::kValue,
               .affected = {pipeline},
               .triggers = {trigger}});
  const int lowered = Count(Run(400), sets_off);
  EXPECT_GT(usual, 100);
  EXPECT_NEAR(lowered, 400 * tuning::kUnusualTime, 8);
}

TEST_F(SearchTest, PacksShrinkWhereProgramsFail) {
  Start({"export"});
  const size_t sound = Run(200).size();
  target_.rules = {[](const Program& program, const Pipeline&, Effort) {
    return Result{.verdict = program.statements.size() % 4 == 0
                                 ? Verdict()
                                 : Verdict::Differs(Kind::kValue, "")};
  }};
  Run(200);
  EXPECT_LT(sound, 160);
  EXPECT_GT(Run(200).size(), 190);
}

TEST_F(SearchTest, APipelinesTimeGoesWithItsShare) {
  Start({"strict", "relax-fx", "relax"});
  Run(300);
  const auto turns = [&](const std::string& name) {
    return static_cast<double>(tally_.pipelines.at(name).sent) *
           PipelineNamed(name).seconds / PipelineNamed(name).share;
  };
  EXPECT_NEAR(turns("relax") / turns("strict"), 1, 0.15);
  EXPECT_NEAR(turns("relax-fx") / turns("strict"), 1, 0.15);
}

TEST_F(SearchTest, APackDoesWhatItsMembersDo) {
  Start({"export"});
  int packs = 0;
  for (const Batch& batch : Run(40)) {
    if (batch.programs.size() == 1) continue;
    ++packs;
    std::vector<const Candidate*> members;
    std::vector<Leaf> expected;
    for (const Candidate& each : batch.programs) {
      members.push_back(&each);
      std::ranges::copy(each.evaluation.eager.calls[1].outputs,
                        std::back_inserter(expected));
    }
    const Evaluation pack =
        Evaluate(ParseProgram(FormatProgram(Pack(members)), "pack").program,
                 Device::kCpu);
    ASSERT_TRUE(pack.valid()) << pack.rejection->reason;
    EXPECT_EQ(Compare({{.outputs = expected}}, {pack.eager.calls[1]},
                      Promise::kOutputs)
                  .detail,
              "");
  }
  EXPECT_GT(packs, 3);
}

TEST_F(SearchTest, ShardsAndJobsDivideTheSweepsCases) {
  Start({"export"});
  const std::vector<const Op*> ops = {&OpNamed("flip"), &OpNamed("neg"),
                                      &OpNamed("abs")};
  Suite suite(Device::kCpu, 1, ops);
  while (suite.cases().size() < 40) suite.Grow();
  std::multiset<size_t> numbers;
  for (const size_t part : {0, 1, 2, 3}) {
    SuiteSource cases(suite, source_->Leaders(), {part / 2, 2}, {part % 2, 2});
    while (true) {
      const auto next = cases.Next(PipelineNamed("export"),
                                   [](const Candidate&) { return true; });
      if (next && *next->number >= 40) break;
      if (next) numbers.insert(*next->number);
    }
  }
  EXPECT_EQ(numbers.size(), 40);
  EXPECT_EQ(std::set(numbers.begin(), numbers.end()).size(), 40);
}

TEST_F(SearchTest, TheAimSettlesOnTheOpThatReachesItsFunction) {
  Start({"decomposed"});
  target_.rules = {[](const Program& program, const Pipeline&, Effort) {
    return HasOp(program, "tril") ? Result{.reached = {0}} : Result();
  }};
  AimedSource aim({{.name = "torch/ops.py:helper",
                    .words = {"flip", "tril", "triu", "roll", "neg"}}},
                  {}, source_->Leaders(), *source_, Device::kCpu, random_);
  Run(150, &aim);
  EXPECT_TRUE(aim.TakeReach().at("torch/ops.py:helper").ops.contains("tril"));
  // An even split among the five ops that the words suggest would give 10.
  EXPECT_GT(
      Count(Run(50, &aim),
            [](const Candidate& each) { return HasOp(each.program, "tril"); }),
      15);
}

}  // namespace

}  // namespace xf
