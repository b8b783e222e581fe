// How much of the machine this process may use.

#ifndef EXPORTFUZZ_SRC_BASE_QUOTA_H_
#define EXPORTFUZZ_SRC_BASE_QUOTA_H_

#include <limits>

#include "src/base/files.h"

namespace xf {

struct Quota {
  double cores = std::numeric_limits<double>::infinity();
  double gigabytes = std::numeric_limits<double>::infinity();
};

// Returns the tightest limits of the control groups that `membership` lists,
// and of their ancestors. It has the form of /proc/self/cgroup, and `mounts` is
// laid out as /sys/fs/cgroup is, in either version.
Quota QuotaOfGroups(const Path& membership, const Path& mounts);

// Returns the least of the hardware, the affinity and the control groups.
Quota OwnQuota();

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_BASE_QUOTA_H_
