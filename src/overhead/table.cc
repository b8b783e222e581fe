#include "src/overhead/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "src/base/text.h"
#include "src/overhead/causes.h"

namespace xf::overhead {
namespace {

using Row = std::vector<std::string>;

// `alignments` has a '<' or a '>' for each column. A further cell is free text.
std::string Aligned(const std::vector<Row>& rows, std::string_view alignments) {
  std::vector<size_t> widths(alignments.size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (Row row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) {
      row[i].insert(alignments[i] == '<' ? row[i].size() : 0,
                    widths[i] - row[i].size(), ' ');
    }
    text += "  " + Join(row, "  ") + "\n";
  }
  return text;
}

std::string Number(double value) {
  return value >= 1000 || value == std::round(value)
             ? fmt::format("{:.0f}", value)
             : fmt::format("{:.3g}", value);
}

std::string Percent(double ratio) {
  return fmt::format("{:+.1f}%", (ratio - 1) * 100);
}

std::string Stages(const std::vector<StageSummary>& stages) {
  if (stages.empty()) return "";
  std::vector<Row> rows = {{"stage", "benchmarks", "Python calls", "CPU time"}};
  for (const StageSummary& each : stages) {
    rows.push_back({OneLine(each.stage, 80), std::to_string(each.benchmarks),
                    each.calls == 0 ? "" : Percent(each.calls),
                    Percent(each.time)});
  }
  return "\nOn average, less what the machine's speed explains:\n" +
         Aligned(rows, "<>>>");
}

std::string Changes(std::string_view heading,
                    const std::vector<Change>& changes) {
  if (changes.empty()) return "";
  std::vector<Row> rows = {{"benchmark", "counter", "old", "new", "change"}};
  for (const Change& each : changes) {
    const std::string name = OneLine(each.benchmark, 80);
    rows.push_back(each.metric.empty()
                       ? Row{name, "", "", "", each.Size(),
                             fmt::format("({})", OneLine(each.error, 160))}
                       : Row{name, each.metric, Number(each.before),
                             Number(each.after), each.Size()});
  }
  return fmt::format("\n{}:\n{}", heading, Aligned(rows, "<<>>>"));
}

std::string Causes(const std::vector<Cause>& causes) {
  std::string text;
  for (size_t i = 0; i < causes.size(); ++i) {
    const auto& [functions, note, regressions] = causes[i];
    text += fmt::format("\nGroup {} of {}: {} regression{}, from {}\n", i + 1,
                        causes.size(), regressions.size(),
                        regressions.size() == 1 ? "" : "s",
                        OneLine(regressions[0].benchmark, 80));
    if (functions.empty()) text += "  " + OneLine(note, 160) + "\n";
    for (const auto& [file, function, before, after] : functions) {
      text +=
          fmt::format("  {}: {} to {} calls, and {} to {} within them; in {}\n",
                      OneLine(function, 120), before.calls, after.calls,
                      before.within, after.within, OneLine(file, 120));
    }
  }
  return text;
}

std::string Listed(std::string_view why,
                   const std::vector<std::string>& names) {
  if (names.empty()) return "";
  return fmt::format(
      "Not compared, {}: {}{}\n", why, OneLine(names.front(), 80),
      names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "");
}

std::string Heading(std::string_view role, const Results& results) {
  return fmt::format("{}: {}, {}\n     {}; {}\n", role, results.file.string(),
                     OneLine(results.date, 40), MainVersions(results.versions),
                     OneLine(results.machine, 100));
}

}  // namespace

std::string ComparisonTable(const Results& before, const Results& after,
                            const Comparison& comparison, bool all) {
  const std::vector<Change> worse = comparison.Those(Trend::kWorse);
  const std::vector<Change> better = comparison.Those(Trend::kBetter);
  return Heading("old", before) + Heading("new", after) +
         fmt::format("The machine's yardstick took {:.2f} times as long.\n",
                     comparison.machine) +
         Listed("only in the old run", comparison.only_before) +
         Listed("only in the new run", comparison.only_after) +
         Listed("as the workload has changed", comparison.redefined) +
         Listed("failing in both runs", comparison.still_failing) +
         Stages(comparison.stages) +
         (all ? Changes("Within the margins", comparison.Those(Trend::kSteady))
              : "") +
         Changes("Improvements", better) + Changes("Regressions", worse) +
         Causes(GroupByCause(worse, ReadProfiles(before.file),
                             ReadProfiles(after.file))) +
         fmt::format("\nCompared: {}. Improvements: {}. Regressions: {}.\n",
                     comparison.compared.size(), better.size(), worse.size());
}

}  // namespace xf::overhead
