#include "src/search/case_queue.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

namespace xf {
namespace {

TEST(CaseQueueTest, DrawsEachCaseOnceAndThePostponedOneLast) {
  const std::array only = {&OpNamed("neg")};
  Suite suite(Device::kCpu, 1, only);
  suite.Grow();
  constexpr size_t kShards = 50;
  CaseQueue queue(suite, {0, kShards}, {});
  queue.Postpone(0);
  std::vector<size_t> drawn;
  while (!queue.exhausted()) {
    for (const Candidate& each : queue.Draw(
             [](const Candidate&) { return CaseQueue::Admission::kPacked; }))
      drawn.push_back(each.number.value());
  }
  ASSERT_EQ(drawn.size(), (suite.cases().size() + kShards - 1) / kShards);
  EXPECT_EQ(drawn.back(), 0);
  std::ranges::sort(drawn);
  for (size_t i = 0; i < drawn.size(); ++i) EXPECT_EQ(drawn[i], i * kShards);
}

TEST(CaseQueueTest, RefusalsThatPointToTheirCasesLeaveOtherOpsPacked) {
  Suite suite(Device::kCpu, 1);
  suite.Grow();
  constexpr size_t kTried = 40;
  const auto would_pack = [&](const Verdict& refusal) {
    CaseQueue queue(suite, {}, {});
    for (size_t i = 0; i < kTried; ++i)
      queue.Record(i, i % 2 == 0 ? refusal : Verdict());
    EXPECT_TRUE(queue.IsRisky(0));
    return queue.WouldPack(std::array{kTried, kTried + 1, kTried + 2});
  };
  EXPECT_FALSE(would_pack({.outcome = Outcome::kUnsupported}));
  EXPECT_TRUE(would_pack({.outcome = Outcome::kUnsupported, .outputs = {0}}));
}

}  // namespace
}  // namespace xf
