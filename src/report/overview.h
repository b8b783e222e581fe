// A campaign's folder as every report sees it, and the forms that it takes.

#ifndef EXPORTFUZZ_SRC_REPORT_OVERVIEW_H_
#define EXPORTFUZZ_SRC_REPORT_OVERVIEW_H_

#include <string>
#include <vector>

#include "src/report/closing_text.h"

namespace xf {

struct Overview {
  struct Finding {
    Fault fault;
    Standing standing = Standing::kNew;
    bool regression = false;  // And neither known nor fixed.
  };
  struct PipelineRow {
    std::string name;
    ProgramCounts counts;
    std::string skipped;  // Why the latest run left it out, if it did.
  };

  Path folder;
  Summary summary;
  RunOutcome outcome;
  // Regressions, then by standing; within one, the most urgent comes first.
  std::vector<Finding> findings;
  std::vector<PipelineRow> pipelines;
  std::vector<std::string> fixed_known;  // Those that are not findings here.

  size_t CountRegressions() const;
  size_t Count(Standing standing) const;  // Without the regressions.
  std::string Headline() const;           // "fail, 2 new faults".
  std::string Setting() const;            // How long it ran, and on what.
};

// A folder with findings and no summary is one too. Throws InputError.
Overview ReadOverview(const Path& folder);

// A failure for each finding that fails the run, and an error if the run is
// inconclusive.
std::string JUnitXml(const Overview& overview);

// Short enough for a CI job's summary or a comment.
std::string MarkdownSummary(const Overview& overview);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_REPORT_OVERVIEW_H_
