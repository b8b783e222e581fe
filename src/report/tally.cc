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

using Counts = std::map<std::string, PipelineTally>;

void Add(const Counts& more, Counts& all) {
  for (const auto& [name, theirs] : more) {
    PipelineTally& mine = all[name];
    mine.checked += theirs.checked;
    mine.unsupported += theirs.unsupported;
    mine.differs += theirs.differs;
    mine.skipped += theirs.skipped;
    mine.seconds += theirs.seconds;
  }
}

Json CountsJson(const Counts& all) {
  Json json = Json::object();
  for (const auto& [name, counts] : all) {
    json[name] = {{"checked", counts.checked},
                  {"unsupported", counts.unsupported},
                  {"differs", counts.differs},
                  {"skipped", counts.skipped},
                  {"seconds", Rounded(counts.seconds)}};
  }
  return json;
}

Counts ReadCounts(const Json& json) {
  Counts all;
  for (const auto& pipeline : json.items()) {
    const Json& counts = pipeline.value();
    all[pipeline.key()] = {counts.at("checked"), counts.at("unsupported"),
                           counts.at("differs"), counts.at("skipped"),
                           counts.value("seconds", 0.0)};
  }
  return all;
}

}  // namespace

void Reach::Offer(const std::string& text) {
  if (!text.empty() && (program.empty() || text.size() < program.size()))
    program = text;
}

Reach& Reach::operator+=(const Reach& other) {
  modules += other.modules;
  ops.insert(other.ops.begin(), other.ops.end());
  Offer(other.program);
  return *this;
}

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
  cases += other.cases;
  Add(other.pipelines, pipelines);
  Add(other.sweep, sweep);
  for (const auto& [activity, spent] : other.seconds)
    seconds[activity] += spent;
  for (const auto& [process, spent] : other.cpu) cpu[process] += spent;
  return *this;
}

Json TallyJson(const Tally& tally) {
  return {{"programs", tally.programs},
          {"invalid", tally.invalid},
          {"traced", tally.traced},
          {"statements", tally.statements},
          {"digest", fmt::format("{:016x}", tally.digest)},
          {"pipelines", CountsJson(tally.pipelines)},
          {"cases", tally.cases},
          {"sweep", CountsJson(tally.sweep)},
          {"seconds", Rounded(tally.seconds)},
          {"cpu", Rounded(tally.cpu)}};
}

Tally ReadTally(const Json& json) {
  return {.programs = json.at("programs"),
          .traced = json.at("traced"),
          .invalid = json.at("invalid"),
          .statements = json.at("statements"),
          .digest = std::strtoull(TextAt(json, "digest").c_str(), nullptr, 16),
          .pipelines = ReadCounts(json.at("pipelines")),
          .cases = json.value("cases", int64_t{0}),
          .sweep = ReadCounts(json.value("sweep", Json::object())),
          .seconds = json.at("seconds"),
          .cpu = json.value("cpu", Json::object())};
}

Json ReachJson(const ReachMap& reach) {
  Json json = Json::object();
  for (const auto& [function, each] : reach) {
    json[function] = {{"modules", each.modules},
                      {"ops", each.ops},
                      {"program", each.program}};
  }
  return json;
}

ReachMap ReadReach(const Json& json) {
  ReachMap reach;
  for (const auto& function : json.items()) {
    const Json& each = function.value();
    reach[function.key()] = {each.at("modules"), each.at("ops"),
                             each.at("program")};
  }
  return reach;
}

}  // namespace xf
