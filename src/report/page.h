// Writes a page that is one file and works offline: a script draws it from
// embedded data, with the shared web/page.css and web/page.js.

#ifndef EXPORTFUZZ_SRC_REPORT_PAGE_H_
#define EXPORTFUZZ_SRC_REPORT_PAGE_H_

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "src/base/files.h"

namespace xf {

struct Page {
  std::string title;  // Any text.
  // The page's own .js and .css files, in order, as DataPath names them.
  std::vector<std::string> files;
  bool plots = true;  // Whether to carry Plotly, which adds 2 MB.
};

// The scripts see `data`, which may hold any text, as a constant of that name.
// The file is replaced in one step. Where the disk has no room for Plotly, the
// page goes without, and says so in place of each plot. Throws HarnessError.
void WritePage(const Path& file, const Page& page,
               const nlohmann::ordered_json& data);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_REPORT_PAGE_H_
