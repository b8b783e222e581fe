#include "src/outcome/tally.h"

#include <fmt/format.h>

#include <cmath>

#include "src/base/json.h"
#include "src/base/text.h"

namespace xf {
namespace {

double Rounded(double seconds) { return std::round(seconds * 1e4) / 1e4; }

Json Rounded(const std::map<std::string, double>& accounts) {
  Json json = Json::object();
  for (const auto& [name, seconds] : accounts) json[name] = Rounded(seconds);
  return json;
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

std::string Tally::Words() const {
  return Plural(programs, "program") +
         (cases == 0 ? "" : " and " + Plural(cases, "case") + " of the sweep");
}

Tally& Tally::operator+=(const Tally& other) {
  programs += other.programs;
  traced += other.traced;
  invalid += other.invalid;
  statements += other.statements;
  digest += other.digest;
  cases += other.cases;
  pipelines += other.pipelines;
  sweep += other.sweep;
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
