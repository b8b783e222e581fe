#include <fmt/format.h>

#include <algorithm>

#include "src/cli/commands.h"
#include "src/eval/schema_coverage.h"

namespace xf {
namespace {

int OpsCommand() {
  fmt::print("The table has {} ops.\n", AllOps().size());
  for (const std::string& family : kFamilyName.All()) {
    fmt::print("\n{}\n", family);
    for (const Op& op : AllOps()) {
      if (kFamilyName(op.family) != family) continue;
      std::string spellings;
      for (const Spelling& spelling : op.spellings)
        spellings += " @" + spelling.name;
      fmt::print("  {:<36}{}\n", op.name, spellings);
    }
  }
  const std::vector<OpCoverage> coverage = SchemaCoverage();
  fmt::print("\nAgainst the public schemas of LibTorch {}:\n",
             LibTorchVersion());
  for (const char* group : {"view", "creation", "conversion"}) {
    const auto covered = std::ranges::count_if(
        coverage,
        [&](const OpCoverage& op) { return op.group == group && op.covered; });
    fmt::print("\n{}: {} of {} covered\n", group, covered,
               std::ranges::count(coverage, group, &OpCoverage::group));
    for (const OpCoverage& op : coverage) {
      if (op.group != group || op.covered) continue;
      fmt::print("  {:<44}{}\n", op.name,
                 op.reason.empty() ? "NOT COVERED" : "excluded: " + op.reason);
    }
  }
  return 0;
}

}  // namespace

void AddOps(Command root) {
  root.Add("ops", "Print the op table and its coverage of ATen")
      .Runs(OpsCommand);
}

}  // namespace xf
