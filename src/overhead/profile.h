// The calls that a benchmark made of each of the targets' functions.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_PROFILE_H_
#define EXPORTFUZZ_SRC_OVERHEAD_PROFILE_H_

#include <cstdint>
#include <map>
#include <string>

#include "src/base/files.h"

namespace xf::overhead {

struct CallCount {
  int64_t calls = 0;
  int64_t within =
      0;  // These are its calls, and all that were made under them.
};

using Profile = std::map<std::string, CallCount>;  // Keys are "FILE:FUNCTION".
using Profiles = std::map<std::string, Profile>;   // Keys are benchmarks.

// The members that a results file holds them in, as JSON with no braces.
std::string ProfileMembers(const Profiles& profiles);

// A file from before they were kept has none. Throws InputError.
Profiles ReadProfiles(const Path& file);

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_PROFILE_H_
