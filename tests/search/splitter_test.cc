#include "src/search/splitter.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "src/program/python.h"
#include "src/search/packer.h"
#include "tests/triage/programs.h"

namespace xf {
namespace {

using testing::ElementsAre;
using Numbers = std::vector<size_t>;

// Six members have two statements and two outputs each. Number 4 fails.
class SplitterTest : public testing::Test {
 protected:
  SplitterTest() {
    for (size_t i = 0; i < 6; ++i) {
      members_.push_back(
          MakeCandidate(WithTwoInputs("v = neg(x)\nw = neg(y)\nreturn v, w"),
                        Device::kCpu)
              .value());
      members_.back().number = i;
    }
  }

  std::vector<Numbers> PartsAfter(const Verdict& verdict) {
    std::vector<Numbers> parts;
    const auto check = [&](std::span<const Candidate> part,
                           const Pipelines& route) {
      Numbers& numbers = parts.emplace_back();
      for (const Candidate& each : part) numbers.push_back(each.number.value());
      return std::ranges::count(numbers, 4) > 0
                 ? std::set(route.begin(), route.end())
                 : std::set<const Pipeline*>();
    };
    EXPECT_THAT(
        SplitPack(members_, {{pipeline_, verdict}}, Device::kCpu, check),
        ElementsAre(pipeline_));
    return parts;
  }

  const Pipeline* pipeline_ = &PipelineNamed("export");
  std::vector<Candidate> members_;
};

TEST_F(SplitterTest, MembersWhoseOutputsAreNamedGoAlone) {
  EXPECT_THAT(PartsAfter({.outputs = {3, 8, 9}}),
              ElementsAre(Numbers{1}, Numbers{4}, Numbers{0, 2, 3, 5}));
}

TEST_F(SplitterTest, SoDoesTheMemberWhoseLineIsNamed) {
  for (const auto& [line, statement] :
       StatementsByLine(Pack(members_), Device::kCpu)) {
    EXPECT_EQ(PartsAfter({.places = {{.line = line}}}).at(0),
              Numbers{statement / 2});
  }
}

TEST_F(SplitterTest, AWrongHintHidesNoMember) {
  EXPECT_THAT(PartsAfter({.outputs = {0, 99}}),
              ElementsAre(Numbers{0}, Numbers{1, 2, 3, 4, 5}));
}

TEST_F(SplitterTest, WithNoHintTheHalfThatMustFailIsNotCheckedWhole) {
  EXPECT_THAT(PartsAfter({}), ElementsAre(Numbers{0, 1, 2}, Numbers{3},
                                          Numbers{4}, Numbers{5}));
}

}  // namespace
}  // namespace xf
