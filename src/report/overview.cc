#include "src/report/overview.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/report/finding_files.h"
#include "src/triage/priority.h"

namespace xf {
namespace {

namespace fs = std::filesystem;

bool ComesFirst(const Overview::Finding& a, const Overview::Finding& b) {
  const auto list = [](const Overview::Finding& finding) {
    return std::pair(!finding.regression, finding.standing);
  };
  return list(a) == list(b) ? IsMoreUrgent(a.fault, b.fault)
                            : list(a) < list(b);
}

std::string Duration(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

size_t Overview::Count(Standing standing) const {
  return std::ranges::count_if(findings, [&](const Finding& finding) {
    return finding.standing == standing && !finding.regression;
  });
}

size_t Overview::CountRegressions() const {
  return std::ranges::count(findings, true, &Finding::regression);
}

std::string Overview::Headline() const {
  const size_t fresh = Count(Standing::kNew);
  std::vector<std::string> parts;
  if (const size_t count = CountRegressions(); count > 0)
    parts.push_back(Plural(count, "regression"));
  if (outcome.status == Status::kPass)
    parts.emplace_back(summary.question == Question::kNew ? "no new fault"
                                                          : "no regression");
  if (fresh > 0) parts.push_back(Plural(fresh, "new fault"));
  if (const size_t remaining = Count(Standing::kRemaining); remaining > 0)
    parts.push_back(fmt::format("{} remaining", remaining));
  return fmt::format("{}{}{}", kStatusName(outcome.status),
                     parts.empty() ? "" : ", ", Join(parts, ", "));
}

std::string Overview::Setting() const {
  const size_t runs = summary.seeds.size();
  if (runs == 0) return "No run has stored its counts here.";
  std::string text = Plural(runs, "run");
  if (!summary.timeline.empty())
    text += ", " + Duration(summary.timeline.back().seconds) + " in all,";
  text += fmt::format(" on {}", kDeviceName(summary.device));
  if (!summary.versions.empty())
    text += " with " + DescribeVersions(summary.versions);
  if (!summary.baseline.empty())
    text += ", against the baseline " + DescribeVersions(summary.baseline);
  return text + ".";
}

Overview ReadOverview(const Path& folder) {
  Overview overview{.folder = folder, .summary = {.ended = true}};
  Summary& summary = overview.summary;
  if (fs::exists(folder / "summary.json")) {
    summary = ReadSummary(folder / "summary.json");
  } else if (!fs::is_directory(folder / "findings")) {
    throw InputError(folder.string() +
                     ": not a campaign's folder; it has neither summary.json "
                     "nor findings");
  }
  overview.fixed_known = summary.fixed;
  std::vector<Fault> findings = ReadFindings(folder);
  overview.outcome = OutcomeOf(summary, findings);
  for (Fault& fault : findings) {
    std::erase(overview.fixed_known, fault.id);
    const Standing standing = StandingOf(fault, summary);
    const bool regression = IsOpenRegression(fault, summary);
    overview.findings.push_back({std::move(fault), standing, regression});
  }
  std::ranges::stable_sort(overview.findings, ComesFirst);
  for (const std::string& name : PipelineNames(summary)) {
    const bool skipped = summary.skipped.contains(name);
    overview.pipelines.push_back({name, CountsOn(name, summary),
                                  skipped ? summary.skipped.at(name) : ""});
  }
  return overview;
}

}  // namespace xf
