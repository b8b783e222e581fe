#include "src/generate/suite.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "src/eval/evaluate.h"
#include "src/program/text.h"

namespace xf {
namespace {

TEST(SuiteTest, OpensWithAValidCaseOfEachOp) {
  Suite suite(Device::kCpu);
  for (int section = 0; section < 3; ++section) suite.Grow();
  std::set<std::string> rows;
  for (const Case& each : suite.cases()) {
    rows.insert(each.row);
    EXPECT_TRUE(
        Evaluate(ParseProgram(each.text, "a case").program, Device::kCpu)
            .valid())
        << each.text;
  }
  for (const Op& op : AllOps()) {
    EXPECT_EQ(rows.contains(op.name), OpCases::Exist(op)) << op.name;
  }
}

TEST(SuiteTest, HasRandomAndRoundingOpsInItsFirstTier) {
  const std::array only = {&OpNamed("rand"), &OpNamed("exp")};
  Suite suite(Device::kCpu, 1, only);
  while (suite.Grow()) {
  }
  for (const Op* op : only)
    EXPECT_GT(std::ranges::count(suite.cases(), op->name, &Case::row), 1);
}

TEST(SuiteTest, GivesAListOfTensorsMembersThatDiffer) {
  Suite suite(Device::kCpu, 1);
  for (int section = 0; section < 3; ++section) suite.Grow();
  std::set<std::string> rows;
  for (const Case& each : suite.cases()) {
    const Program program = ParseProgram(each.text, "a case").program;
    for (const Statement& statement : program.statements) {
      if (statement.op->name != each.row || statement.args.empty()) continue;
      const List* list = statement.args[0].As<List>();
      if (list == nullptr || list->empty() || !list->front().Is<Var>())
        continue;
      rows.insert(each.row);
      ASSERT_GE(list->size(), 2U) << each.text;
      EXPECT_FALSE((*list)[0] == (*list)[1]) << each.text;
    }
  }
  for (const char* name : {"cat", "stack", "_foreach_copy_"})
    EXPECT_TRUE(rows.contains(name)) << name;
}

TEST(SuiteTest, IsTheSameWhateverItsLastTier) {
  Suite first(Device::kCpu, 1);
  Suite whole(Device::kCpu);
  for (int section = 0; section < 5; ++section) {
    first.Grow();
    whole.Grow();
  }
  ASSERT_EQ(first.cases().size(), whole.cases().size());
  for (size_t i = 0; i < first.cases().size(); ++i)
    ASSERT_EQ(first.cases()[i].text, whole.cases()[i].text);
}

}  // namespace
}  // namespace xf
