#include "src/target/limits.h"

#include <gtest/gtest.h>

#include <vector>

namespace xf {
namespace {

TEST(LimitsTest, JobsAreSizedByTheGpuWithLeastRoom) {
  const std::vector<size_t> one = {8'200};
  EXPECT_EQ(JobsThatFit(one, /*workers=*/1), 4);
  EXPECT_EQ(JobsThatFit(one, /*workers=*/2), 2);
  EXPECT_EQ(JobsThatFit(std::vector<size_t>{80'000, 4'100}, 1), 4);
  EXPECT_EQ(JobsThatFit(std::vector<size_t>{300}, 2), 1);
}

}  // namespace
}  // namespace xf
