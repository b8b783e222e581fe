#include "src/store/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/triage/priority.h"

namespace xf {
namespace {

std::vector<const Fault*> ByUrgency(std::vector<const Fault*> findings) {
  std::ranges::stable_sort(findings, [](const Fault* a, const Fault* b) {
    return IsMoreUrgent(*a, *b);
  });
  return findings;
}

Summary FromJson(const Json& json) {
  const std::optional<Device> device = kDeviceName.Find(TextAt(json, "device"));
  if (!device)
    throw std::invalid_argument("unknown device " + Dump(json.at("device")));
  Summary summary{
      .tally = ReadTally(json),
      .seeds = json.at("seeds"),
      .lines = json.value("lines", int64_t{0}),
      .corpus = json.value("corpus", int64_t{0}),
      .earlier = json.value("earlier", std::set<std::string>()),
      .gone = json.at("findings").value("fixed", std::set<std::string>()),
      .versions = json.at("versions").get<Versions>(),
      .device = *device,
      .skipped = json.at("skipped"),
      .broken = TextAt(json, "broken"),
      .ended = json.value("ended", true),
      .still_present = json.at("rechecked").at("present"),
      .fixed = json.at("rechecked").at("fixed"),
      .changed = json.at("rechecked").value("changed", Json::array()),
      .aim = ReadReach(json.value("aim", Json::object())),
      .warnings = json.value("warnings", Json::array())};
  if (const Json baseline = json.value("baseline", Json());
      !baseline.is_null()) {
    summary.baseline = baseline.at("versions").get<Versions>();
    summary.uncompared = baseline.at("skipped");
    summary.shared = TextAt(baseline, "shared");
  }
  if (json.contains("unexamined")) {
    summary.unexamined_kept = json["unexamined"].at("kept");
    summary.unexamined_counted = json["unexamined"].at("counted");
  }
  if (json.contains("record")) {
    summary.question =
        kQuestionName.Find(TextAt(json, "question")).value_or(Question::kNew);
    summary.record = ReadRecord(json["record"]);
  } else {
    // A summary of format 1 may have only the totals of all its runs.
    if (!summary.baseline.empty()) summary.question = Question::kRegression;
    summary.record.pipelines = summary.tally.pipelines;
    summary.record.pipelines += summary.tally.sweep;
    for (const auto& [reason, count] : summary.unexamined_kept)
      summary.record.differences += {count, {{Ending::kPending, count}}};
  }
  for (const Json& point : json.value("timeline", Json::array())) {
    summary.timeline.push_back({point.at("seconds"), point.at("programs"),
                                point.at("traced"), point.at("lines"),
                                point.at("corpus"), point.at("findings")});
  }
  return summary;
}

}  // namespace

void Extend(std::vector<Point>& timeline, const Point& point) {
  constexpr size_t kMost = 300;
  if (timeline.size() >= kMost) {
    // The first of each equal stretch of time stays.
    const double stretch = std::max(point.seconds, 1.0) / (kMost / 2.0);
    const auto dropped = std::ranges::unique(
        timeline, {},
        [&](const Point& each) { return std::floor(each.seconds / stretch); });
    timeline.erase(dropped.begin(), dropped.end());
  }
  const double last = timeline.empty() ? 0 : timeline.back().seconds;
  timeline.push_back(point);
  timeline.back().seconds = std::max(point.seconds, last);
}

void Summary::Warn(const std::string& warning) {
  constexpr size_t kMost = 100;
  if (warnings.size() < kMost && std::ranges::count(warnings, warning) == 0)
    warnings.push_back(warning);
}

void Summary::AddReach(const ReachMap& more) {
  for (const auto& [function, reach] : more) aim[function] += reach;
}

std::vector<std::string> Unreached(const Summary& summary) {
  std::vector<std::string> names;
  for (const auto& [name, reach] : summary.aim) {
    if (reach.modules == 0) names.push_back(name);
  }
  return names;
}

std::vector<const Fault*> Having(Standing standing, const Summary& summary,
                                 const std::vector<Fault>& findings) {
  std::vector<const Fault*> chosen;
  for (const Fault& finding : findings) {
    if (StandingOf(finding, summary) == standing) chosen.push_back(&finding);
  }
  return ByUrgency(std::move(chosen));
}

std::vector<const Fault*> Regressions(const Summary& summary,
                                      const std::vector<Fault>& findings) {
  std::vector<const Fault*> chosen;
  for (const Fault& finding : findings) {
    if (IsOpenRegression(finding, summary)) chosen.push_back(&finding);
  }
  return ByUrgency(std::move(chosen));
}

Standing StandingOf(const Fault& finding, const Summary& summary) {
  if (summary.gone.contains(finding.id)) return Standing::kFixed;
  if (finding.known) return Standing::kKnown;
  return summary.earlier.contains(finding.id) ? Standing::kRemaining
                                              : Standing::kNew;
}

Record RecordOf(const Summary& summary, const std::string& where) {
  Record record = summary.record;
  if (!summary.broken.empty()) {
    record.interruptions.insert(
        fmt::format("The run{} broke off ({}), so mend that and run it again.",
                    where, OneLine(summary.broken, 300)));
  } else if (!summary.ended && !summary.seeds.empty()) {
    record.interruptions.insert(fmt::format(
        "The run{} has not ended or was killed, so let it finish or run it "
        "again.",
        where));
  }
  return record;
}

RunOutcome OutcomeOf(const Summary& summary,
                     const std::vector<Fault>& findings) {
  Record record = RecordOf(summary);
  std::vector<const Fault*> failing;
  for (const Fault& finding : findings) {
    if (FailsTheRun(finding, summary)) failing.push_back(&finding);
  }
  for (const Fault* finding : ByUrgency(std::move(failing))) {
    record.failures.push_back(fmt::format(
        "{}: {}",
        finding->IsRegression() ? "A regression" : "A fault that is not known",
        OneLine(finding->title, 200)));
  }
  // A merge may ask for more than its parts have looked into.
  if (summary.question == Question::kNew &&
      record.differences.Count(Ending::kOld) > 0) {
    record.interruptions.insert(
        "Differences that the baseline has too were not investigated, so run "
        "with --fail-on new to learn whether they are known.");
  }
  return Decide(record);
}

Summary ReadSummary(const Path& file) {
  return ReadJson(file, kSummaryFormat, [&](const Json& json) {
    try {
      return FromJson(json);
    } catch (const std::invalid_argument& error) {
      throw InputError(file.string() + ": " + error.what());
    }
  });
}

std::string SummaryJson(const Summary& summary,
                        const std::vector<Fault>& findings) {
  Json json = {{"format", kSummaryFormat}};
  OutcomeOf(summary, findings).AddTo(json);
  json["question"] = kQuestionName(summary.question);
  json["record"] = RecordJson(summary.record);
  json.update(TallyJson(summary.tally));
  json["lines"] = summary.lines;
  json["corpus"] = summary.corpus;
  json["seeds"] = summary.seeds;
  json["versions"] = summary.versions;
  json["device"] = kDeviceName(summary.device);
  json["skipped"] = summary.skipped;
  json["baseline"] = summary.baseline.empty()
                         ? Json()
                         : Json({{"versions", summary.baseline},
                                 {"skipped", summary.uncompared},
                                 {"shared", summary.shared}});
  json["aim"] = ReachJson(summary.aim);
  json["unreached"] = Unreached(summary);
  json["unexamined"] = {{"kept", summary.unexamined_kept},
                        {"counted", summary.unexamined_counted}};
  json["warnings"] = summary.warnings;
  json["broken"] = summary.broken.empty() ? Json() : Json(summary.broken);
  json["ended"] = summary.ended;
  json["findings"]["regressions"] = Json::array();
  for (const Fault* finding : Regressions(summary, findings))
    json["findings"]["regressions"].push_back(finding->id);
  for (const Standing standing : {Standing::kNew, Standing::kRemaining,
                                  Standing::kKnown, Standing::kFixed}) {
    Json& ids = json["findings"][kStandingName(standing)] = Json::array();
    for (const Fault* finding : Having(standing, summary, findings))
      ids.push_back(finding->id);
  }
  json["earlier"] = summary.earlier;
  json["rechecked"] = {{"present", summary.still_present},
                       {"fixed", summary.fixed},
                       {"changed", summary.changed}};
  json["timeline"] = Json::array();
  for (const Point& point : summary.timeline) {
    json["timeline"].push_back(
        {{"seconds", std::round(point.seconds * 100) / 100},
         {"programs", point.programs},
         {"traced", point.traced},
         {"lines", point.lines},
         {"corpus", point.corpus},
         {"findings", point.findings}});
  }
  return Dump(json, 2) + "\n";
}

}  // namespace xf
