#include "src/report/tally.h"

#include <fmt/format.h>

#include <cmath>

#include "src/base/json.h"

namespace xf {
namespace {

double Rounded(double seconds) { return std::round(seconds * 1e4) / 1e4; }

Json Rounded(const std::map<std::string, double>& accounts) {
  Json json = Json::object();
  for (const auto& [name, seconds] : accounts) json[name] = Rounded(seconds);
  return json;
}

}  // namespace

void PipelineTally::Count(const Verdict& verdict) {
  if (verdict.outcome == Outcome::kUnsupported) {
    ++unsupported;
  } else if (verdict.outcome == Outcome::kSkipped) {
    ++skipped;
  } else {
    checked += IsFailure(verdict.kind) ? 0 : 1;
    differs += verdict.differs() ? 1 : 0;
  }
}

Tally& Tally::operator+=(const Tally& other) {
  programs += other.programs;
  traced += other.traced;
  invalid += other.invalid;
  statements += other.statements;
  digest += other.digest;
  for (const auto& [name, theirs] : other.pipelines) {
    PipelineTally& mine = pipelines[name];
    mine.checked += theirs.checked;
    mine.unsupported += theirs.unsupported;
    mine.differs += theirs.differs;
    mine.skipped += theirs.skipped;
    mine.seconds += theirs.seconds;
  }
  for (const auto& [activity, spent] : other.seconds)
    seconds[activity] += spent;
  for (const auto& [process, spent] : other.cpu) cpu[process] += spent;
  return *this;
}

Json TallyJson(const Tally& tally) {
  Json json = {{"programs", tally.programs},
               {"invalid", tally.invalid},
               {"traced", tally.traced},
               {"statements", tally.statements},
               {"digest", fmt::format("{:016x}", tally.digest)},
               {"pipelines", Json::object()},
               {"seconds", Rounded(tally.seconds)},
               {"cpu", Rounded(tally.cpu)}};
  for (const auto& [name, counts] : tally.pipelines) {
    json["pipelines"][name] = {{"checked", counts.checked},
                               {"unsupported", counts.unsupported},
                               {"differs", counts.differs},
                               {"skipped", counts.skipped},
                               {"seconds", Rounded(counts.seconds)}};
  }

  return json;
}

Tally ReadTally(const Json& json) {
  Tally tally{
      .programs = json.at("programs"),
      .traced = json.at("traced"),
      .invalid = json.at("invalid"),
      .statements = json.at("statements"),
      .digest = std::strtoull(TextAt(json, "digest").c_str(), nullptr, 16),
      .seconds = json.at("seconds"),
      .cpu = json.value("cpu", Json::object())};
  for (const auto& pipeline : json.at("pipelines").items()) {
    const Json& counts = pipeline.value();
    tally.pipelines[pipeline.key()] = {
        counts.at("checked"), counts.at("unsupported"), counts.at("differs"),
        counts.at("skipped"), counts.value("seconds", 0.0)};
  }
  return tally;
}

}  // namespace xf
