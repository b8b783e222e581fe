#include "src/report/reports.h"

namespace xf {

void WriteReports(const Path& /*campaign_folder*/) {}

}  // namespace xf
