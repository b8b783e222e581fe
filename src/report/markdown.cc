#include <fmt/format.h>

#include <algorithm>

#include "src/base/text.h"
#include "src/report/escape.h"
#include "src/report/finding_files.h"
#include "src/report/overview.h"
#include "src/triage/cause.h"
#include "src/triage/priority.h"

namespace xf {
namespace {

// Of each list. The page has the rest.
constexpr size_t kMostItems = 30;

std::string Line(std::string_view text) {
  constexpr size_t kLongest = 250;
  return MarkdownText(OneLine(text, kLongest));
}

std::string Section(std::string_view heading, std::vector<std::string> items) {
  if (items.empty()) return "";
  const size_t count = items.size();
  if (count > kMostItems) {
    items.resize(kMostItems);
    items.push_back(
        fmt::format("and {} more, in `report.html`", count - kMostItems));
  }
  return fmt::format("\n## {} ({})\n\n- {}\n", heading, count,
                     Join(items, "\n- "));
}

// The regressions, or else the other findings of one standing.
std::vector<std::string> Items(const Overview& overview,
                               std::optional<Standing> wanted) {
  std::vector<std::string> items;
  for (const auto& [fault, standing, regression] : overview.findings) {
    if (wanted ? regression || standing != wanted : !regression) continue;
    std::string item =
        fmt::format("{}{} — {}", Line(fault.title), FlakyNote(fault),
                    Line("`" + fault.id + "`"));
    if ((regression || standing == Standing::kNew) &&
        !Trim(fault.detail).empty())
      item += "\n  - " + Line(fault.detail);
    if (NeedsAttention(standing))
      item += "\n  - " + Line(DescribeCause(fault)) + " " +
              Line(PriorityOf(fault).reason);
    if (fault.baseline && NeedsAttention(standing))
      item += "\n  - " + Line(DescribeBaseline(fault));
    items.push_back(std::move(item));
  }
  return items;
}

std::string Table(const Overview& overview) {
  if (overview.pipelines.empty()) return "";
  std::string text =
      "\n## Pipelines\n\n| Pipeline | Sent | Agreed | Differs | Unsupported |\n"
      "|---|--:|--:|--:|--:|\n";
  std::string notes;
  for (const auto& [name, counts, skipped] : overview.pipelines) {
    text += fmt::format("| {} | {} | {} | {} | {} |\n", Line(name), counts.sent,
                        counts.agreed, counts.differs, counts.unsupported);
    if (!skipped.empty())
      notes += fmt::format("\n{} was skipped: {}\n", Line(name), Line(skipped));
  }
  return text + notes;
}

}  // namespace

std::string MarkdownSummary(const Overview& overview) {
  const Summary& summary = overview.summary;
  std::string text = fmt::format("# exportfuzz: {}\n\n", overview.Headline());
  text += MarkdownText(overview.outcome.Line()) + "\n\n";
  if (!summary.broken.empty()) text += Fenced(summary.broken, "text") + "\n";
  text += fmt::format(
      "{}\n\nPrograms: {}, of which {} were traced. Cases of the sweep: {}. "
      "Known faults that came up: "
      "{}.\n",
      Line(overview.Setting()), summary.tally.programs, summary.tally.traced,
      summary.tally.cases, overview.Count(Standing::kKnown));
  std::vector<std::string> fixed = Items(overview, Standing::kFixed);
  for (const std::string& id : overview.fixed_known)
    fixed.push_back(Line("the known fault `" + id + "`"));
  std::vector<std::string> caveats = Caveats(summary);
  for (std::string& caveat : caveats) caveat = Line(caveat);
  std::vector<std::string> reasons;
  if (overview.outcome.status == Status::kInconclusive)
    std::ranges::transform(overview.outcome.reasons,
                           std::back_inserter(reasons), MarkdownText);
  return text + Section("Why it is inconclusive", reasons) +
         Section("Regressions", Items(overview, std::nullopt)) +
         Section("New", Items(overview, Standing::kNew)) +
         Section("Remaining", Items(overview, Standing::kRemaining)) +
         Section("Fixed", fixed) +
         Section("Not covered by this verdict", caveats) + Table(overview);
}

}  // namespace xf
