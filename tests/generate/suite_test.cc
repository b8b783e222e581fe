#include "src/generate/suite.h"

#include <gtest/gtest.h>

#include <set>

#include "src/eval/evaluate.h"
#include "src/program/text.h"

namespace xf {
namespace {

TEST(SuiteTest, OpensWithAValidCaseOfEachOp) {
  Suite suite(Device::kCpu);
  suite.Grow();
  std::set<std::string> rows;
  for (const Case& each : suite.cases()) {
    rows.insert(each.row);
    EXPECT_TRUE(
        Evaluate(ParseProgram(each.text, "a case").program, Device::kCpu)
            .valid())
        << each.text;
  }
  for (const Op& op : AllOps())
    EXPECT_EQ(rows.contains(op.name), OpCases::Exist(op)) << op.name;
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
