// Draws a folder of results as a page.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_DASHBOARD_H_
#define EXPORTFUZZ_SRC_OVERHEAD_DASHBOARD_H_

#include <cstdint>
#include <vector>

#include "src/overhead/results.h"

namespace xf::overhead {

enum class Order : uint8_t { kDate, kTorchVersion };

// The folder's .json files. Throws InputError if it has none, or a bad one.
std::vector<Results> ReadHistory(const Path& folder, Order order);

// Writes index.html, and the last run as github-action-benchmark reads it.
// Returns the page's path.
Path WriteDashboard(const std::vector<Results>& history, const Path& folder);

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_DASHBOARD_H_
