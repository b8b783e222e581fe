#include "src/report/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/report/finding_files.h"

namespace xf {
namespace {

std::string Table(const Summary& summary) {
  constexpr std::string_view kRow = "  {:<14}{:>9}{:>13}{:>9}\n";
  std::string text =
      fmt::format(kRow, "pipeline", "checked", "unsupported", "differs");
  for (const Pipeline& pipeline : AllPipelines()) {
    const std::string name(pipeline.name);
    if (const auto skipped = summary.skipped.find(name);
        skipped != summary.skipped.end()) {
      text += fmt::format("  {:<14}skipped: {}\n", name, skipped->second);
    } else if (summary.tally.pipelines.contains(name)) {
      const PipelineTally& counts = summary.tally.pipelines.at(name);
      text += fmt::format(kRow, name, counts.checked, counts.unsupported,
                          counts.differs);
    }
  }
  return text;
}

std::string Plural(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

Summary ReadSummary(const Path& file) {
  return ReadJson(file, kSummaryFormat, [](const Json& json) {
    return Summary{.tally = ReadTally(json), .seeds = json.at("seeds")};
  });
}

std::string SummaryJson(const Summary& summary,
                        const std::vector<Fault>& findings) {
  Json json = {{"format", kSummaryFormat}};
  json.update(TallyJson(summary.tally));
  json["seeds"] = summary.seeds;
  json["versions"] = summary.versions;
  json["device"] = kDeviceName(summary.device);
  json["skipped"] = summary.skipped;
  json["broken"] = summary.broken.empty() ? Json() : Json(summary.broken);
  json["findings"] = {{"new", Json::array()}, {"known", Json::array()}};
  for (const Fault& fault : findings)
    json["findings"][fault.known ? "known" : "new"].push_back(fault.id);
  json["rechecked"] = {{"present", summary.still_present},
                       {"fixed", summary.fixed}};
  return Dump(json, 2) + "\n";
}

std::string ClosingText(const Summary& summary,
                        const std::vector<Fault>& findings,
                        const Path& folder) {
  std::string text = fmt::format(
      "\n{} on {} ({}); {} invalid in eager.\n\n{}\n",
      Plural(summary.tally.programs, "program"), kDeviceName(summary.device),
      DescribeVersions(summary.versions), summary.tally.invalid,
      Table(summary));
  const auto known =
      static_cast<size_t>(std::ranges::count(findings, true, &Fault::known));
  const size_t fresh = findings.size() - known;
  if (fresh > 0) {
    text += Plural(fresh, "new fault") + ":\n";
  } else if (summary.broken.empty()) {
    text += "No new fault.\n";
  }
  for (const Fault& fault : findings) {
    if (fault.known) continue;
    text +=
        fmt::format("  {}{}\n    {}\n", OneLine(fault.title, 200),
                    fault.flaky ? " (flaky)" : "",
                    (folder / "findings" / fault.id / "report.md").string());
  }
  if (known > 0) text += Plural(known, "known fault") + " came up again.\n";
  if (const size_t rechecked =
          summary.still_present.size() + summary.fixed.size();
      rechecked > 0) {
    text += fmt::format("Of {} rechecked, {} no longer occur{}\n",
                        Plural(rechecked, "known fault"), summary.fixed.size(),
                        summary.fixed.empty() ? "." : ":");
  }
  for (const std::string& id : summary.fixed)
    text += "  fixed: " + OneLine(id, 100) + "\n";
  if (!findings.empty()) {
    text += fmt::format(
        "Each folder in {} has a report.md to read and a repro.py to run.\n",
        (folder / "findings").string());
  }
  return text;
}

}  // namespace xf
