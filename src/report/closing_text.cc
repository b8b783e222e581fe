#include "src/report/closing_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/text.h"
#include "src/report/escape.h"
#include "src/report/finding_files.h"
#include "src/triage/priority.h"

namespace xf {
namespace {

// Of each list. The campaign's page has the rest.
constexpr size_t kMostLines = 6;
constexpr size_t kMostFindings = 3;

std::string FirstOf(const std::vector<std::string>& lines) {
  std::string text;
  for (size_t i = 0; i < std::min(lines.size(), kMostLines); ++i)
    text += lines[i] + "\n";
  if (lines.size() > kMostLines)
    text += fmt::format("  and {} more\n", lines.size() - kMostLines);
  return text;
}

std::string Table(const Summary& summary) {
  constexpr std::string_view kRow = "  {:<{}}{:>9}{:>9}{:>9}{:>13}{:>9}\n";
  const std::vector<std::string> names = PipelineNames(summary);
  size_t width = std::string_view("pipeline").size();
  for (const std::string& name : names) width = std::max(width, name.size());
  std::string text = fmt::format(kRow, "pipeline", width, "sent", "agreed",
                                 "differs", "unsupported", "skipped");
  for (const std::string& name : names) {
    const ProgramCounts counts = CountsOn(name, summary);
    text += summary.skipped.contains(name)
                ? fmt::format("  {:<{}}  skipped: {}\n", name, width,
                              summary.skipped.at(name))
                : fmt::format(kRow, name, width, counts.sent, counts.agreed,
                              counts.differs, counts.unsupported,
                              counts.skipped + counts.lost);
  }
  return text;
}

// Says why, if a pipeline had too little work to show anything.
std::string Starved(const Summary& summary) {
  constexpr int64_t kFewest = 10;
  std::vector<std::string> names = PipelineNames(summary);
  std::erase_if(names, [&](const std::string& name) {
    return summary.skipped.contains(name) ||
           CountsOn(name, summary).sent >= kFewest;
  });
  std::map<std::string, double> spent = summary.tally.seconds;
  if (names.empty() || spent.empty()) return "";
  return fmt::format(
      "Fewer than {} programs went to {}, so give the run more time. Its jobs "
      "spent {:.0f} s starting, {:.0f} s checking and {:.0f} s on findings.\n",
      kFewest, Join(names, ", "), spent["start"], spent["check"],
      spent["triage"] + spent["known"]);
}

std::string LineOf(const Fault& finding, const Summary& summary) {
  const bool unchecked =
      StandingOf(finding, summary) == Standing::kRemaining &&
      std::ranges::count(summary.still_present, finding.id) == 0;
  std::string_view baseline;
  if (finding.baseline)
    baseline = finding.IsRegression() ? " (regression)" : " (no regression)";
  return fmt::format(
      "{}{}{}{}{} [{}]", OneLine(finding.title, 250), FlakyNote(finding),
      finding.IsUnreduced() ? " (not yet reduced)" : "", baseline,
      unchecked ? " (not confirmed)" : "", OneLine(finding.id, 100));
}

// Returns a sentence with the number of findings of each standing.
std::string Tallied(const Summary& summary,
                    const std::vector<Fault>& findings) {
  const auto count = [&](Standing standing) -> size_t {
    return std::ranges::count_if(findings, [&](const Fault& each) {
      return StandingOf(each, summary) == standing &&
             !IsOpenRegression(each, summary);
    });
  };
  const std::string against =
      summary.baseline.empty() ? ""
                               : " against the baseline (" +
                                     DescribeVersions(summary.baseline) + ")";
  std::vector<std::string> parts;
  if (const size_t open = Regressions(summary, findings).size(); open > 0)
    parts.push_back(Plural(open, "regression") + against + ".");
  if (OutcomeOf(summary, findings).status == Status::kPass) {
    parts.push_back(summary.question == Question::kNew
                        ? "No new fault."
                        : "No regression" + against + ".");
  }
  if (const size_t fresh = count(Standing::kNew); fresh > 0)
    parts.push_back(Plural(fresh, "new fault") + ".");
  if (const size_t old = count(Standing::kRemaining); old > 0)
    parts.push_back(Plural(old, "fault") + " remaining from earlier runs.");
  if (const size_t known = count(Standing::kKnown); known > 0)
    parts.push_back(Plural(known, "known fault") + " came up again.");
  return parts.empty() ? "" : Join(parts, " ") + "\n";
}

std::string NextSteps(const std::vector<const Fault*>& open,
                      const Path& folder) {
  const std::string out = ShellWord(folder.string());
  if (open.empty())
    return "Next: add --time 1h to the same command, which then searches on.\n";
  const Fault& first = *open.front();
  const std::string finding =
      ShellWord((folder / "findings" / first.id).string());
  std::string text = fmt::format(
      "Next: cat {0}/report.md\n"
      "  To accept it: exportfuzz known add {0}\n",
      finding);
  if (!first.pipeline->file.empty() && !first.IsRegression()) {
    text +=
        fmt::format("  To refuse such input: raise NotImplementedError in {}\n",
                    Path(first.pipeline->file).filename().string());
  }
  if (open.size() > kMostFindings)
    text += fmt::format("  To list all {}: exportfuzz report {}\n", open.size(),
                        out);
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
  if (rechecked == summary.still_present.size())
    return Plural(rechecked, "earlier fault") +
           " ran again, and none is fixed.\n";
  std::string text = fmt::format(
      "Of {} rechecked, {} no longer occur{}{}\n", Plural(rechecked, "fault"),
      fixed.size(), fixed.size() == 1 ? "s" : "", fixed.empty() ? "." : ":");
  std::vector<std::string> lines;
  lines.reserve(fixed.size() + summary.changed.size());
  for (const std::string& id : fixed)
    lines.push_back("  fixed: " + OneLine(id, 100));
  for (const std::string& id : summary.changed)
    lines.push_back(
        "  " + OneLine(id, 100) +
        " is not fixed, but now fails in another way or is refused.");
  return text + FirstOf(lines);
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
  const size_t runs = summary.seeds.size();
  std::string text = fmt::format(
      "\n{} on {}{}{}. Each goes to one pipeline or more.\n\n{}\n{}",
      summary.tally.Words(), kDeviceName(summary.device), versions,
      runs > 1 ? fmt::format(", in {} runs", runs) : "", Table(summary),
      Starved(summary));
  if (summary.tally.invalid > 0)
    text += Plural(summary.tally.invalid, "program") + " failed in eager.\n";
  text += Rechecks(summary);
  if (!summary.aim.empty()) {
    text += fmt::format("Programs reached {} of the {} aimed at.\n",
                        summary.aim.size() - Unreached(summary).size(),
                        Plural(summary.aim.size(), "function"));
  }
  std::vector<std::string> caveats = Caveats(summary);
  for (std::string& caveat : caveats) caveat = OneLine(caveat, 400);
  text += FirstOf(caveats);
  if (summary.broken.empty())
    text += "The whole report is " + (folder / "report.html").string() + "\n";

  std::vector<const Fault*> open;
  for (const Fault& finding : findings) {
    if (NeedsAttention(StandingOf(finding, summary))) open.push_back(&finding);
  }
  std::ranges::stable_sort(open, [](const Fault* a, const Fault* b) {
    return IsMoreUrgent(*a, *b);
  });
  text += "\n" + Tallied(summary, findings);
  for (size_t i = 0; i < std::min(open.size(), kMostFindings); ++i)
    text += fmt::format("  {}. {}\n", i + 1, LineOf(*open[i], summary));
  return summary.broken.empty() ? text + NextSteps(open, folder) : text;
}

ProgramCounts CountsOn(const std::string& pipeline, const Summary& summary) {
  ProgramCounts counts;
  for (const auto* all : {&summary.tally.pipelines, &summary.tally.sweep}) {
    if (all->contains(pipeline)) counts += all->at(pipeline);
  }
  return counts;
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
