#include "src/campaign/loop.h"

#include <gtest/gtest.h>

#include <array>

namespace xf {
namespace {

class LoopTest : public testing::Test {
 protected:
  Queue Costing(size_t number, double seconds) {
    return {[=, this] { return weights_.at(number); },
            [=, this] {
              now_ += Seconds(seconds);
              spent_.at(number) += seconds;
            }};
  }
  void RunFor(double seconds) {
    spent_ = {};
    for (const Seconds end = now_ + Seconds(seconds); now_ < end;)
      ASSERT_TRUE(loop_.Step());
  }

  Seconds now_{0};
  std::array<double, 3> weights_ = {1, 3, 0};
  std::array<double, 3> spent_ = {};
  Loop loop_{[this] { return now_; },
             {Costing(0, 2), Costing(1, 0.1), Costing(2, 1)}};
};

TEST_F(LoopTest, TimeFollowsTheWeightsWhateverASliceCosts) {
  RunFor(400);
  EXPECT_NEAR(spent_[0], 100, 2);
  EXPECT_NEAR(spent_[1], 300, 2);
  EXPECT_EQ(spent_[2], 0);
}

TEST_F(LoopTest, AQueueThatWasIdleDoesNotCatchUp) {
  RunFor(400);
  weights_[2] = 4;
  RunFor(80);
  EXPECT_NEAR(spent_[2], 40, 3);
}

TEST_F(LoopTest, ItEndsWhenNoQueueHasWork) {
  weights_ = {};
  EXPECT_FALSE(loop_.Step());
  EXPECT_EQ(now_, Seconds(0));
}

}  // namespace

}  // namespace xf
