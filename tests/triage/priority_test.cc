#include "src/triage/priority.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/triage/programs.h"

namespace xf {
namespace {

Fault On(const std::string& name, Kind kind, const std::string& inputs = "") {
  const Pipeline* pipeline = &PipelineNamed(name);
  return {.program = WithTwoInputs(inputs + "v = neg(x)\nreturn v\n"),
          .pipeline = pipeline,
          .kind = kind,
          .affected = {pipeline}};
}

TEST(PriorityTest, OrdersFaultsAsAMaintainerWould) {
  Fault regression = On("unflatten", Kind::kError);
  regression.baseline = {.verdict = "ok", .regression = true};
  Fault limit = On("export", Kind::kValue);
  limit.label = Label::kLimit;
  const std::vector<Fault> faults = {regression,
                                     On("decomposed", Kind::kValue),
                                     On("export", Kind::kCrash),
                                     On("export", Kind::kError),
                                     On("relax-fx", Kind::kValue),
                                     limit};
  for (size_t i = 0; i < faults.size(); ++i) {
    EXPECT_EQ(static_cast<size_t>(PriorityOf(faults[i]).rank), i + 1);
    for (size_t j = 0; j < faults.size(); ++j)
      EXPECT_EQ(IsMoreUrgent(faults[i], faults[j]), i < j);
  }
}

TEST(PriorityTest, RealModelsOutweighAnOddProgram) {
  Fault met = On("export", Kind::kError, "input z float32 [0] data=[0]\n");
  met.models = {"llama"};
  EXPECT_TRUE(IsMoreUrgent(met, On("export", Kind::kError)));
  EXPECT_FALSE(IsMoreUrgent(met, On("export", Kind::kValue)));
  met.models.emplace_back("gemma3");
  EXPECT_TRUE(IsMoreUrgent(met, On("export", Kind::kValue)));
}

TEST(PriorityTest, AnOpOfRealModelsComesBeforeARareOne) {
  Fault rare = On("export", Kind::kValue);
  rare.program = WithTwoInputs("heaviside_(x, y)\nreturn x\n");
  EXPECT_TRUE(IsMoreUrgent(On("export", Kind::kValue), rare));
}

TEST(PriorityTest, SaysWhatMakesAnInputExotic) {
  const Priority priority =
      PriorityOf(On("export", Kind::kValue, "input z float32 [0] data=[0]\n"));
  EXPECT_EQ(priority.rank, Rank::kExotic);
  EXPECT_EQ(priority.reason,
            "It is a silently wrong result, but needs a tensor with no "
            "elements.");
}

}  // namespace
}  // namespace xf
