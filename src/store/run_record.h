// What one run added to its campaign, kept in runs/ID.json. Copies of a folder
// share the records of their common past, so a merge counts that past once.

#ifndef EXPORTFUZZ_SRC_STORE_RUN_RECORD_H_
#define EXPORTFUZZ_SRC_STORE_RUN_RECORD_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "src/base/files.h"
#include "src/outcome/tally.h"

namespace xf {

struct RunRecord {
  uint64_t seed = 0;
  double seconds = 0;
  Tally tally;
  std::map<std::string, int64_t> hits;  // Findings' ids are the keys.
  // It has settled these pending differences and unreduced findings of earlier
  // runs, so other copies of the folder can drop them.
  std::set<std::string> settled;
};

// Ids are the keys, so the oldest comes first.
using RunRecords = std::map<std::string, RunRecord>;

// The time, and enough chance to be unlike that of any other machine.
std::string NewRunId();

// Throws InputError.
RunRecord ReadRunRecord(const Path& file);
// Returns the records of the campaign in `folder`. Throws InputError.
RunRecords ReadRunRecords(const Path& folder);
void WriteRunRecord(const Path& folder, const std::string& id,
                    const RunRecord& record);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_STORE_RUN_RECORD_H_
