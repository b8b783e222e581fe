#include "src/base/quota.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace xf {
namespace {

constexpr double kGigabyte = 1 << 30;

// A group with no limit has "max" or -1 in the file, or lacks the file.
void Tighten(double& limit, double amount, double unit) {
  if (amount > 0 && unit > 0) limit = std::min(limit, amount / unit);
}

double NumberIn(const Path& file, int position = 0) {
  std::ifstream stream(file);
  double number = 0;
  for (int i = 0; i <= position; ++i) stream >> number;
  return number;
}

void TightenBy(const Path& group, Quota& quota) {
  Tighten(quota.cores, NumberIn(group / "cpu.max"),
          NumberIn(group / "cpu.max", 1));
  Tighten(quota.cores, NumberIn(group / "cpu.cfs_quota_us"),
          NumberIn(group / "cpu.cfs_period_us"));
  for (const char* file : {"memory.max", "memory.limit_in_bytes"})
    Tighten(quota.gigabytes, NumberIn(group / file), kGigabyte);
}

}  // namespace

Quota QuotaOfGroups(const Path& membership, const Path& mounts) {
  Quota quota;
  std::ifstream lines(membership);
  for (std::string number, controllers, path;
       std::getline(lines, number, ':') &&
       std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    // A container may have its own group mounted at the root, and still be told
    // the path that the group has on the host.
    Path group = mounts / controllers;
    TightenBy(group, quota);
    for (const Path& part : Path(path).relative_path())
      TightenBy(group /= part, quota);
  }
  return quota;
}

Quota OwnQuota() {
  Quota quota = QuotaOfGroups("/proc/self/cgroup", "/sys/fs/cgroup");
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  Tighten(quota.cores, CPU_COUNT(&cores), 1);
  Tighten(quota.gigabytes,
          static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
          kGigabyte);
  return quota;
}

}  // namespace xf
