#include "src/overhead/statistics.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "tests/support/seeded_test.h"

namespace xf::overhead {
namespace {

using Times = std::vector<double>;

TEST(Median, TakesTheMiddle) {
  EXPECT_EQ(Median({9, 1, 2}), 2);
  EXPECT_EQ(Median({9, 1, 2, 4}), 3);
}

TEST(Growth, SeesThroughAFixedCost) {
  for (const double power : {1.0, 1.5, 2.0}) {
    const auto cost = [&](double size) { return 1e7 + std::pow(size, power); };
    EXPECT_NEAR(GrowthExponent({cost(10), cost(100), cost(1000)}).value(),
                power, 1e-6);
  }
}

TEST(Growth, IsUnknownWhereCostsDoNotRise) {
  EXPECT_FALSE(GrowthExponent({5, 5, 50}));
  EXPECT_FALSE(GrowthExponent({5, 50, 40}));
}

TEST(Slowdown, NeedsMoreThanABusyMachineDoes) {
  EXPECT_FALSE(Slowdown(Times{1}, Times{2}).SurelySlower());
  EXPECT_FALSE(Slowdown(Times{1, 1, 1}, Times{2, 2, 2}).SurelySlower());
  EXPECT_TRUE(Slowdown(Times{1}, Times{3}).SurelySlower());
  EXPECT_TRUE(Slowdown(Times{3}, Times{1}).SurelyFaster());
}

TEST(Slowdown, IsNotShownByOneOutlier) {
  EXPECT_FALSE(Slowdown(Times{1, 1, 1}, Times{1, 50, 1}).SurelySlower());
}

TEST(Slowdown, IsOnlyEverLessenedByTheMachine) {
  const Slowdown triple(Times{1}, Times{3});
  EXPECT_NEAR(triple.Discounting(2).ratio(), 1.5, 1e-9);
  EXPECT_NEAR(triple.Discounting(9).ratio(), 1, 1e-9);
  EXPECT_NEAR(triple.Discounting(0.5).ratio(), 3, 1e-9);
}

class Noise : public SeededTest {
 protected:
  // Of 2,000 comparisons, each of three times that spread by a tenth.
  int Alarms(double ratio) {
    std::lognormal_distribution<> noise(0, 0.1);
    const auto draw = [&](double time) {
      return Times{time * noise(engine_), time * noise(engine_),
                   time * noise(engine_)};
    };
    int alarms = 0;
    for (int i = 0; i < 2000; ++i)
      alarms += Slowdown(draw(1), draw(ratio)).SurelySlower() ? 1 : 0;
    return alarms;
  }

  std::mt19937_64 engine_{seed_};
};

TEST_F(Noise, RaisesNoAlarmByItself) { EXPECT_EQ(Alarms(1.3), 0); }

TEST_F(Noise, DoesNotHideALargeSlowdown) { EXPECT_GT(Alarms(3), 1950); }

}  // namespace
}  // namespace xf::overhead
