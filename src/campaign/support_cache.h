// Where learned support is kept between campaigns.

#ifndef EXPORTFUZZ_SRC_CAMPAIGN_SUPPORT_CACHE_H_
#define EXPORTFUZZ_SRC_CAMPAIGN_SUPPORT_CACHE_H_

#include <fmt/format.h>

#include "src/base/files.h"
#include "src/base/text.h"
#include "src/check/checker.h"

namespace xf {

// One file for each interpreter, version, device and pipeline, so that a new
// release starts with nothing held against it.
inline Path SupportFile(Checker& checker, const Pipeline& pipeline) {
  const Versions& versions = checker.worker().target().versions;
  std::string key = checker.options().python.string() +
                    std::string(kDeviceName(checker.device()));
  for (const auto& [package, version] : versions) {
    if (package == "torch" ||
        Contains(pipeline.name,
                 package == "tvm" ? "relax" : package.substr(0, 4))) {
      key += " " + package + "=" + version;
    }
  }
  return CacheFolder() / "support" /
         fmt::format("{}-{:016x}.tsv", pipeline.name, StableHash(key));
}

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CAMPAIGN_SUPPORT_CACHE_H_
