// Groups a comparison's regressions by the functions whose calls grew.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_CAUSES_H_
#define EXPORTFUZZ_SRC_OVERHEAD_CAUSES_H_

#include <string>
#include <vector>

#include "src/overhead/comparison.h"
#include "src/overhead/profile.h"

namespace xf::overhead {

struct Growth {
  std::string file;
  std::string function;
  CallCount before;
  CallCount after;
};

struct Cause {
  std::vector<Growth> functions;  // The likeliest comes first.
  std::string note;               // If no function grew, this says why not.
  std::vector<Change> regressions;
};

// The cause with the most regressions comes first.
std::vector<Cause> GroupByCause(const std::vector<Change>& regressions,
                                const Profiles& before, const Profiles& after);

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_CAUSES_H_
