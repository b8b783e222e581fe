#include "src/report/closing_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/text.h"
#include "src/report/finding_files.h"
#include "src/triage/cause.h"
#include "src/triage/priority.h"

namespace xf {
namespace {

std::string Table(const Summary& summary) {
  constexpr std::string_view kRow = "  {:<14}{:>9}{:>13}{:>9}\n";
  std::string text =
      fmt::format(kRow, "pipeline", "checked", "unsupported", "differs");
  for (const std::string& name : PipelineNames(summary)) {
    if (const auto skipped = summary.skipped.find(name);
        skipped != summary.skipped.end()) {
      text += fmt::format("  {:<14}skipped: {}\n", name, skipped->second);
    } else {
      const ProgramCounts& counts = summary.tally.pipelines.at(name);
      text += fmt::format(kRow, name, counts.checked, counts.unsupported,
                          counts.differs);
    }
  }
  if (summary.tally.cases == 0) return text;
  text += fmt::format("\n  And {} of the sweep:\n",
                      Plural(summary.tally.cases, "case"));
  for (const std::string& name : PipelineNames(summary)) {
    if (const auto counts = summary.tally.sweep.find(name);
        counts != summary.tally.sweep.end()) {
      text += fmt::format(kRow, name, counts->second.checked,
                          counts->second.unsupported, counts->second.differs);
    }
  }
  return text;
}

// Regressions have a list of their own.
std::vector<const Fault*> OtherThanRegressions(
    std::vector<const Fault*> findings) {
  std::erase_if(findings, [](const Fault* f) { return f->IsRegression(); });
  return findings;
}

std::string Listing(const std::vector<const Fault*>& findings,
                    const Summary& summary, const Path& folder) {
  std::string text;
  for (const Fault* finding : findings) {
    const bool unchecked =
        StandingOf(*finding, summary) == Standing::kRemaining &&
        std::ranges::count(summary.still_present, finding->id) == 0;
    text += fmt::format(
        "  {}{}{}{}{}\n    {}\n    {} {}\n", OneLine(finding->title, 200),
        FlakyNote(*finding), finding->IsUnreduced() ? " (not yet reduced)" : "",
        finding->baseline && !finding->IsRegression() ? " (no regression)" : "",
        unchecked ? " (not confirmed)" : "",
        (folder / "findings" / finding->id / "report.md").string(),
        OneLine(DescribeCause(*finding), 300), PriorityOf(*finding).reason);
  }
  return text;
}

// A finding that an earlier run saw fixed is no longer news.
std::string Rechecks(const Summary& summary) {
  std::vector<std::string> fixed = summary.fixed;
  std::erase_if(fixed, [&](const std::string& id) {
    return summary.gone.contains(id) && !summary.earlier.contains(id);
  });
  const size_t rechecked =
      summary.still_present.size() + fixed.size() + summary.changed.size();
  if (rechecked == 0) return "";
  std::string text = fmt::format(
      "Of {} rechecked, {} no longer occur{}{}\n", Plural(rechecked, "fault"),
      fixed.size(), fixed.size() == 1 ? "s" : "", fixed.empty() ? "." : ":");
  for (const std::string& id : fixed)
    text += "  fixed: " + OneLine(id, 100) + "\n";
  for (const std::string& id : summary.changed)
    text += "  " + OneLine(id, 100) +
            " is not fixed, but now fails in another way or is refused.\n";
  return text;
}

}  // namespace

std::vector<std::string> Caveats(const Summary& summary) {
  constexpr size_t kMostNamed = 12;
  std::vector<std::string> caveats;
  const std::vector<std::string> unreached = Unreached(summary);
  for (size_t i = 0; i < std::min(unreached.size(), kMostNamed); ++i)
    caveats.push_back("No program reached " + unreached[i]);
  if (unreached.size() > kMostNamed) {
    caveats.push_back(
        fmt::format("summary.json lists {} more under \"unreached\".",
                    Plural(unreached.size() - kMostNamed, "function")));
  }
  if (!summary.shared.empty()) caveats.push_back(summary.shared);
  for (const auto& [pipeline, reason] : summary.uncompared) {
    caveats.push_back(fmt::format(
        "The baseline cannot run {}, so it judges nothing there: {}", pipeline,
        reason));
  }
  for (const auto& [reason, count] : summary.unexamined_kept) {
    caveats.push_back(fmt::format("{} kept in unexamined/ for the next run: {}",
                                  Plural(count, "difference"), reason));
  }
  for (const auto& [reason, count] : summary.unexamined_counted)
    caveats.push_back(fmt::format("{} not examined: {}", count, reason));
  caveats.insert(caveats.end(), summary.warnings.begin(),
                 summary.warnings.end());
  return caveats;
}

std::string ClosingText(const Summary& summary,
                        const std::vector<Fault>& findings,
                        const Path& folder) {
  const std::string versions =
      summary.versions.empty()
          ? ""
          : " (" + DescribeVersions(summary.versions) + ")";
  std::string text = fmt::format("\n{} on {}{}; {} invalid in eager.\n\n{}\n",
                                 Plural(summary.tally.programs, "program"),
                                 kDeviceName(summary.device), versions,
                                 summary.tally.invalid, Table(summary));
  const auto regressions = Regressions(summary, findings);
  const std::string against =
      summary.baseline.empty() ? ""
                               : " against the baseline (" +
                                     DescribeVersions(summary.baseline) + ")";
  if (!regressions.empty()) {
    text += Plural(regressions.size(), "regression") + against + ":\n" +
            Listing(regressions, summary, folder);
  }
  if (const auto fresh =
          OtherThanRegressions(Having(Standing::kNew, summary, findings));
      !fresh.empty()) {
    text += Plural(fresh.size(), "new fault") + ":\n" +
            Listing(fresh, summary, folder);
  }
  if (OutcomeOf(summary, findings).status == Status::kPass) {
    text += summary.question == Question::kNew
                ? "No new fault.\n"
                : "No regression" + against + ".\n";
  }
  if (const auto old =
          OtherThanRegressions(Having(Standing::kRemaining, summary, findings));
      !old.empty()) {
    text += Plural(old.size(), "fault") +
            " remaining from earlier runs, and on no known list:\n" +
            Listing(old, summary, folder);
  }
  if (const size_t known = Having(Standing::kKnown, summary, findings).size();
      known > 0)
    text += Plural(known, "known fault") + " came up again.\n";
  text += Rechecks(summary);
  if (!summary.aim.empty()) {
    text += fmt::format("Programs reached {} of the {} aimed at.\n",
                        summary.aim.size() - Unreached(summary).size(),
                        Plural(summary.aim.size(), "function"));
  }
  for (const std::string& caveat : Caveats(summary))
    text += OneLine(caveat, 400) + "\n";
  if (!findings.empty()) {
    text += fmt::format(
        "Each folder in {} has a report.md to read and a repro.py to run.\n",
        (folder / "findings").string());
  }
  return text;
}

std::vector<std::string> PipelineNames(const Summary& summary) {
  std::set<const Pipeline*> pipelines;
  for (const auto& [name, counts] : summary.tally.pipelines)
    pipelines.insert(&StoredPipeline(name));
  for (const auto& [name, reason] : summary.skipped)
    pipelines.insert(&StoredPipeline(name));
  return NamesOf(Pipelines(pipelines.begin(), pipelines.end()));
}

}  // namespace xf
