#include "src/report/reports.h"

#include "src/base/json.h"
#include "src/program/python.h"
#include "src/report/finding_files.h"
#include "src/report/overview.h"
#include "src/report/page.h"
#include "src/report/ranking.h"
#include "src/triage/cause.h"
#include "src/triage/priority.h"
#include "src/triage/title.h"

namespace xf {
namespace {

// The finding's own files have the rest.
std::string Capped(std::string text) {
  constexpr size_t kLongest = 20'000;
  if (text.size() > kLongest) text.replace(kLongest, text.size(), "\n[cut]");
  return text;
}

Json FindingData(const Overview::Finding& finding, const Path& folder) {
  const Fault& fault = finding.fault;
  Json files = Json::array();
  for (const char* name : {"report.md", "repro.py", "program.xf", kGraphFile}) {
    if (std::filesystem::exists(folder / name)) files.push_back(name);
  }
  Json symptoms = Json::array();
  for (const Symptom& symptom : fault.symptoms)
    symptoms.push_back({{"id", symptom.id}, {"title", symptom.title}});
  const bool has_graph = std::filesystem::is_regular_file(folder / kGraphFile);
  return {{"id", fault.id},
          {"status",
           finding.regression ? "regression" : kStandingName(finding.standing)},
          {"baseline", DescribeBaseline(fault)},
          {"pipeline", fault.pipeline->name},
          {"project", ProjectOf(fault)},
          {"op", OpsOf(fault.program)},
          {"workaround", fault.workaround},
          {"releases", fault.releases},
          {"right_on", NamesOf(fault.right_on)},
          {"kind", kKindName(fault.kind)},
          {"title", fault.title},
          {"cause", DescribeCause(fault)},
          {"priority", PriorityOf(fault).reason},
          {"before", fault.step.before},
          {"after", fault.step.after},
          {"symptoms", symptoms},
          {"description", fault.description},
          {"link", fault.link},
          {"hits", fault.hits},
          {"flaky", fault.flaky},
          {"minimal", fault.minimal},
          {"python", Capped(PrintPython(fault.program, fault.device))},
          {"detail", Capped(fault.detail)},
          {"stage", fault.stage},
          {"node", fault.node},
          {"site", fault.site},
          {"signature", fault.signature},
          {"affected", NamesOf(fault.affected)},
          {"versions", DescribeVersions(fault.versions)},
          {"device", kDeviceName(fault.device)},
          {"graph", has_graph ? Capped(ReadFile(folder / kGraphFile)) : ""},
          {"files", files}};
}

Json PageData(const Overview& overview) {
  const Summary& summary = overview.summary;
  Json data = {{"headline", overview.Headline()},
               {"setting", overview.Setting()},
               {"broken", summary.broken},
               {"evidence", overview.outcome.evidence},
               {"caveats", Caveats(summary)},
               {"compared", !summary.baseline.empty()},
               {"programs", summary.tally.programs},
               {"traced", summary.tally.traced},
               {"cases", summary.tally.cases},
               {"fixed_known", overview.fixed_known},
               {"findings", Json::array()},
               {"pipelines", Json::array()},
               {"timeline", Json::array()}};
  overview.outcome.AddTo(data);
  for (const Overview::Finding& finding : overview.findings) {
    data["findings"].push_back(
        FindingData(finding, overview.folder / "findings" / finding.fault.id));
  }
  for (const auto& [name, counts, skipped] : overview.pipelines) {
    data["pipelines"].push_back({{"name", name},
                                 {"sent", counts.sent},
                                 {"agreed", counts.agreed},
                                 {"unsupported", counts.unsupported},
                                 {"differs", counts.differs},
                                 {"skipped", skipped}});
  }
  for (const Point& point : summary.timeline) {
    data["timeline"].push_back({{"seconds", point.seconds},
                                {"programs", point.programs},
                                {"traced", point.traced},
                                {"lines", point.lines},
                                {"corpus", point.corpus},
                                {"findings", point.findings}});
  }
  return data;
}

}  // namespace

void WriteReports(const Path& campaign_folder) {
  const Overview overview = ReadOverview(campaign_folder);
  // The small ones come first, in case the disk is nearly full.
  WriteFile(campaign_folder / kMarkdownFile, MarkdownSummary(overview));
  WriteFile(campaign_folder / kJUnitFile, JUnitXml(overview));
  for (const Overview::Finding& finding : overview.findings)
    WriteBugReport(campaign_folder / "findings" / finding.fault.id,
                   finding.fault);
  WritePage(
      campaign_folder / kPageFile,
      {.title = "exportfuzz: " + overview.Headline(),
       .files = {"src/report/web/campaign.css", "src/report/web/finding.js",
                 "src/report/web/campaign.js"},
       .plots = overview.summary.timeline.size() > 1},
      PageData(overview));
}

}  // namespace xf
