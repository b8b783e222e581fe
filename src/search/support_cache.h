// Where learned support is kept between campaigns.

#ifndef EXPORTFUZZ_SRC_SEARCH_SUPPORT_CACHE_H_
#define EXPORTFUZZ_SRC_SEARCH_SUPPORT_CACHE_H_

#include <fmt/format.h>

#include "src/base/files.h"
#include "src/base/text.h"
#include "src/target/checker.h"

namespace xf {

// One file for each build, device and pipeline, so that a new build starts with
// nothing held against it. What is learned beside a baseline is refused there
// too, so it has a file for that pair.
inline Path SupportFile(const Pipeline& pipeline,
                        std::initializer_list<Checker*> builds) {
  std::string key;
  for (Checker* build : builds) {
    key += fmt::format("{} {} {} ", build->options().python.string(),
                       kDeviceName(build->device()),
                       build->worker().Fingerprint(pipeline));
  }
  return CacheFolder() / "support" /
         fmt::format("{}-{:016x}.tsv", pipeline.name, StableHash(key));
}

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_SUPPORT_CACHE_H_
