// Where learned support is kept between campaigns.

#ifndef EXPORTFUZZ_SRC_SEARCH_SUPPORT_CACHE_H_
#define EXPORTFUZZ_SRC_SEARCH_SUPPORT_CACHE_H_

#include <fmt/format.h>

#include "src/base/files.h"
#include "src/base/text.h"
#include "src/target/checker.h"

namespace xf {

// It changes with any file that the pipeline runs on one of the builds.
inline uint64_t KeyOfBuilds(const Pipeline& pipeline,
                            std::initializer_list<Checker*> builds) {
  std::string key;
  for (Checker* build : builds) {
    key += fmt::format("{} {} {} ", build->options().python.string(),
                       kDeviceName(build->device()),
                       build->worker().Fingerprint(pipeline));
  }
  return StableHash(key);
}

// One file for each build, device and pipeline, so that a new build starts with
// nothing held against it. What is learned beside a baseline is refused there
// too, so it has a file for that pair.
inline Path SupportFile(const Pipeline& pipeline, uint64_t key_of_builds) {
  return CacheFolder() / "support" /
         fmt::format("{}-{:016x}.tsv", pipeline.name, key_of_builds);
}

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_SUPPORT_CACHE_H_
