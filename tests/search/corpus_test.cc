#include "src/search/corpus.h"

#include <gtest/gtest.h>

#include "src/search/suite_source.h"
#include "src/search/sweep_progress.h"
#include "tests/triage/programs.h"

namespace xf {
namespace {

class CorpusTest : public testing::Test {
 protected:
  Path Folder(const std::string& name = "") const {
    return Path(testing::TempDir()) /
           (testing::UnitTest::GetInstance()->current_test_info()->name() +
            name);
  }

  void Offer(Corpus& corpus, const Lines& lines,
             const Versions& versions) const {
    corpus.Offer({.modules = {{.program = program_,
                               .results = {{.pipeline = &pipeline_}},
                               .lines = lines}}},
                 versions);
  }

  const Pipeline& pipeline_ = PipelineNamed("export");
  const Versions versions_ = {{"torch", "1"}};
  const Program program_ = WithTwoInputs("v = neg(x)\nreturn v");
};

TEST_F(CorpusTest, OnlyNewLinesEarnAPlaceAndLaterCampaignsSeeThem) {
  Corpus corpus(Folder());
  Corpus other_job(Folder());
  Offer(corpus, {1, 2, 0xffffffff}, versions_);
  Offer(other_job, {2, 1}, versions_);
  Offer(other_job, {2, 7}, versions_);
  Offer(corpus, {1}, {{"torch", "2"}});

  const Corpus later(Folder());
  EXPECT_EQ(later.entries().size(), 3);
  EXPECT_EQ(later.CountLines(versions_), 4);
  EXPECT_EQ(later.entries().begin()->second.passed, Pipelines{&pipeline_});
}

TEST_F(CorpusTest, MinimisingKeepsEveryLineAndWhatTheUserPutThere) {
  int machine = 0;
  for (const Lines& lines :
       std::vector<Lines>{{1, 2}, {3}, {1, 2, 3}, {3, 4}}) {
    const Path own = Folder(std::to_string(machine++));
    Corpus theirs(own);
    Offer(theirs, lines, versions_);
    std::filesystem::copy(own, Folder());
  }
  WriteFile(Folder() / "mine.xf", FormatProgram(program_));
  WriteFile(Folder() / "notes.txt", "not a program");
  Corpus(Folder()).Minimise();

  const Corpus left(Folder());
  EXPECT_EQ(left.entries().size(), 3);
  EXPECT_EQ(left.CountLines(versions_), 4);
  EXPECT_EQ(left.Seeds().size(), 1);
  EXPECT_EQ(ReadFile(Folder() / "notes.txt"), "not a program");
}

TEST_F(CorpusTest, ALaterRunOnTheSameBuildGoesOnWhereTheSweepStopped) {
  const Op* const flip = &OpNamed("flip");
  Suite suite(Device::kCpu, 1, {&flip, 1});
  while (suite.cases().size() < 2) suite.Grow();
  const auto run_one = [&](uint64_t build) {
    const SweepProgress progress(Folder(), pipeline_.name, build, suite, 0);
    SuiteSource source(suite, {&pipeline_});
    source.done(pipeline_) = progress.Load();
    const Candidate next =
        source.Next(pipeline_, [](const Candidate&) { return true; }).value();
    source.Hear({.answers = {{.program = &next, .pipeline = &pipeline_}}});
    progress.Save(source.done(pipeline_));
    return next.number.value();
  };
  EXPECT_EQ(run_one(1), 0);
  EXPECT_EQ(run_one(1), 1);
  EXPECT_EQ(run_one(2), 0);
}

}  // namespace

}  // namespace xf
