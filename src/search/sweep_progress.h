// The cases of the sweep that a campaign has run, kept in its folder.
//
// A file is named "PIPELINE.BUILDS.WRITER", and has a hexadecimal digit for
// each four cases. Those of one pipeline and builds add up.

#ifndef EXPORTFUZZ_SRC_SEARCH_SWEEP_PROGRESS_H_
#define EXPORTFUZZ_SRC_SEARCH_SWEEP_PROGRESS_H_

#include <string>
#include <vector>

#include "src/base/files.h"
#include "src/generate/suite.h"

namespace xf {

class SweepProgress {
 public:
  // `key` stands for the builds, and the suite has its first section. The
  // pipeline's files for other builds or suites are removed.
  SweepProgress(const Path& campaign, const std::string& pipeline, uint64_t key,
                const Suite& suite, size_t writer);

  // A file that is damaged only has some cases run again.
  std::vector<bool> Load() const;
  void Save(const std::vector<bool>& done) const;

  static Path FolderOf(const Path& campaign) { return campaign / "sweep"; }
  static void Merge(const Path& from_campaign, const Path& into_campaign);

 private:
  Path file_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_SWEEP_PROGRESS_H_
