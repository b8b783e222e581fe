#include "src/base/quota.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>

namespace xf {
namespace {

Quota QuotaWith(const std::string& membership,
                const std::map<std::string, std::string>& files) {
  const Path root = Path(testing::TempDir()) / "groups";
  std::filesystem::remove_all(root);
  WriteFile(root / "membership", membership);
  for (const auto& [name, text] : files) WriteFile(root / name, text);
  return QuotaOfGroups(root / "membership", root);
}

TEST(QuotaTest, TheTightestAncestorCounts) {
  const Quota quota =
      QuotaWith("0::/pods/one:a\n", {{"pods/cpu.max", "150000 100000\n"},
                                     {"pods/memory.max", "max\n"},
                                     {"pods/one:a/cpu.max", "400000 100000\n"},
                                     {"pods/one:a/memory.max", "4294967296\n"},
                                     {"other/cpu.max", "1000 100000\n"}});
  EXPECT_EQ(quota.cores, 1.5);
  EXPECT_EQ(quota.gigabytes, 4);
}

TEST(QuotaTest, TheFirstVersionHasAMountForEachController) {
  const Quota quota =
      QuotaWith("5:memory:/docker/1\n4:cpu,cpuacct:/docker/1\n",
                {{"cpu,cpuacct/cpu.cfs_quota_us", "300000\n"},
                 {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                 {"memory/memory.limit_in_bytes", "2147483648\n"}});
  EXPECT_EQ(quota.cores, 3);
  EXPECT_EQ(quota.gigabytes, 2);
}

TEST(QuotaTest, AGroupMayHaveNoLimit) {
  const Quota quota =
      QuotaWith("1:cpu:/\n0::/\n", {{"cpu.max", "max 100000\n"},
                                    {"cpu/cpu.cfs_quota_us", "-1\n"},
                                    {"cpu/cpu.cfs_period_us", "100000\n"}});
  EXPECT_TRUE(std::isinf(quota.cores));
  EXPECT_TRUE(std::isinf(quota.gigabytes));
}

}  // namespace
}  // namespace xf
