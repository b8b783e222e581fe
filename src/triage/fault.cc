#include "src/triage/fault.h"

#include <algorithm>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/oracle/failure.h"
#include "src/oracle/messages.h"
#include "src/program/text.h"
#include "src/triage/cause.h"
#include "src/triage/priority.h"
#include "src/triage/title.h"

namespace xf {
namespace {

template <typename Enum, size_t N>
Enum ReadName(const Json& json, const char* key, const Names<Enum, N>& names) {
  const std::optional<Enum> value = names.Find(TextAt(json, key));
  if (!value)
    throw std::invalid_argument(std::string("unknown ") + key + " " +
                                Dump(json.at(key)));
  return *value;
}

Clause ReadClause(const Json& json) {
  return {Split(TextAt(json, "ops"), ' '), ParseFacts(TextAt(json, "facts")),
          ParseFacts(TextAt(json, "needed")),
          json.value("links", std::vector<size_t>())};
}

Json ClauseJson(const Clause& clause) {
  Json json = Json::object();
  std::vector<std::string> ops = clause.ops;
  std::ranges::sort(ops);
  if (!ops.empty()) json["ops"] = Join(ops, " ");
  if (!clause.facts.empty()) json["facts"] = FormatFacts(clause.facts);
  if (!clause.needed.empty()) json["needed"] = FormatFacts(clause.needed);
  if (!clause.links.empty()) json["links"] = clause.links;
  return json;
}

Trigger ReadTrigger(const Json& json) {
  Trigger trigger{.program = ReadClause(json.at("program")),
                  .pipelines = PipelinesNamed(
                      Split(TextAt(json, "pipelines"), ' '), StoredPipeline)};
  for (const Json& each : json.at("statements")) {
    Clause clause = ReadClause(each);
    if (std::ranges::any_of(clause.links, [&](size_t link) {
          return link >= trigger.statements.size();
        })) {
      throw std::invalid_argument(
          "a trigger's link must name an earlier statement");
    }
    trigger.statements.push_back(std::move(clause));
  }
  return trigger;
}

Fault FromJson(const Json& json) {
  Fault fault{.device = ReadName(json, "device", kDeviceName),
              .pipeline = &StoredPipeline(TextAt(json, "pipeline")),
              .kind = ReadName(json, "kind", kKindName),
              .title = json.at("title"),
              .detail = TextAt(json, "detail"),
              .description = TextAt(json, "description"),
              .link = TextAt(json, "link"),
              .workaround = TextAt(json, "workaround"),
              .models = json.value("models", Json::array()),
              .releases = json.value("releases", Json::object()),
              .stage = TextAt(json, "stage"),
              .node = TextAt(json, "node"),
              .site = TextAt(json, "site"),
              .signature = TextAt(json, "signature"),
              .affected = PipelinesNamed(json.at("affected"), StoredPipeline),
              .right_on = PipelinesNamed(json.value("right_on", Json::array()),
                                         StoredPipeline),
              .versions = json.at("versions").get<Versions>(),
              .hits = json.at("hits"),
              .known = json.at("known"),
              .minimal = json.value("minimal", true),
              .flaky = json.at("flaky"),
              .changed_from = TextAt(json, "changed_from")};
  if (json.contains("label")) fault.label = ReadName(json, "label", kLabelName);
  if (json.contains("baseline")) {
    const Json& baseline = json["baseline"];
    fault.baseline = {baseline.at("versions").get<Versions>(),
                      baseline.at("verdict"), json.at("regression")};
  }
  if (json.contains("step")) fault.step = ReadStep(json["step"]);
  // Files of format 1 may blame such a place.
  if (fault.step.evidence == Evidence::kRaised && fault.step.told() &&
      OnlyForwards(fault.step.stack[0]))
    fault.step = {};
  fault.cause = TextAt(json, "cause");
  for (const Json& each : json.value("symptoms", Json::array())) {
    fault.symptoms.push_back({each.at("id"), ReadName(each, "kind", kKindName),
                              TextAt(each, "signature"), each.at("title"),
                              each.at("cause")});
  }
  // Files of format 1 may hold a site of its own for a write to `out=`.
  if (fault.site == "any converter, out=") fault.site = kLostWrite;
  for (const Json& trigger : json.at("triggers"))
    fault.triggers.push_back(ReadTrigger(trigger));
  return fault;
}

}  // namespace

void Fault::CopyNotes(const Fault& entry) {
  if (!entry.description.empty()) description = entry.description;
  if (!entry.link.empty()) link = entry.link;
  if (!entry.workaround.empty()) workaround = entry.workaround;
  label = entry.label;
  models = entry.models;
  releases.insert(entry.releases.begin(), entry.releases.end());
}

Fault ReadFault(const Path& folder) {
  const Path file = folder / "finding.json";
  Fault fault = ReadJson(file, kFindingFormat, [&](const Json& json) {
    try {
      return FromJson(json);
    } catch (const std::exception& error) {
      throw InputError(file.string() + ": " + error.what());
    }
  });
  fault.id = std::filesystem::weakly_canonical(folder).filename();
  const Path program = folder / "program.xf";
  fault.program = ParseProgram(ReadFile(program), program.string()).program;
  if (fault.cause.empty()) fault.cause = CauseOf(fault);
  return fault;
}

std::optional<Fault> ReadFinding(const Path& folder) try {
  Fault finding = ReadFault(folder);
  finding.id = folder.filename();  // A link keeps its own name.
  return finding;
} catch (const InputError&) {
  if (std::filesystem::exists(folder)) throw;
  return std::nullopt;
}

std::vector<Fault> ReadFindings(const Path& folder) {
  std::vector<Fault> findings;
  for (const Path& entry : ListFolder(folder / "findings")) {
    if (!std::filesystem::is_directory(entry)) continue;
    if (auto finding = ReadFinding(entry))
      findings.push_back(*std::move(finding));
  }
  return findings;
}

std::string FaultJson(const Fault& fault) {
  Json json = {{"format", kFindingFormat},
               {"pipeline", fault.pipeline->name},
               {"kind", kKindName(fault.kind)},
               {"title", fault.title},
               {"project", ProjectOf(fault)},
               {"cause", fault.cause},
               {"statements", fault.program.statements.size()},
               {"hits", fault.hits},
               {"known", fault.known},
               {"regression",
                fault.baseline ? Json(fault.baseline->regression) : Json()},
               {"minimal", fault.minimal},
               {"flaky", fault.flaky},
               {"device", kDeviceName(fault.device)},
               {"versions", fault.versions}};
  if (const auto& baseline = fault.baseline) {
    json["baseline"] = {{"versions", baseline->versions},
                        {"verdict", baseline->verdict}};
  }
  if (fault.label != Label::kFault) json["label"] = kLabelName(fault.label);
  for (const auto& [key, text] : {std::pair{"description", &fault.description},
                                  {"link", &fault.link},
                                  {"workaround", &fault.workaround},
                                  {"changed_from", &fault.changed_from},
                                  {"detail", &fault.detail},
                                  {"stage", &fault.stage},
                                  {"node", &fault.node},
                                  {"site", &fault.site},
                                  {"signature", &fault.signature}}) {
    if (!text->empty()) json[key] = *text;
  }
  if (!fault.models.empty()) json["models"] = fault.models;
  if (!fault.releases.empty()) json["releases"] = fault.releases;
  if (!fault.right_on.empty()) json["right_on"] = NamesOf(fault.right_on);
  if (fault.step.told()) json["step"] = StepJson(fault.step);
  for (const auto& [id, kind, signature, title, cause] : fault.symptoms) {
    json["symptoms"].push_back({{"id", id},
                                {"kind", kKindName(kind)},
                                {"signature", signature},
                                {"title", title},
                                {"cause", cause}});
  }
  const Priority priority = PriorityOf(fault);
  json["priority"] = {{"rank", static_cast<int>(priority.rank)},
                      {"reason", priority.reason}};
  json["affected"] = NamesOf(fault.affected);
  json["triggers"] = Json::array();
  for (const Trigger& trigger : fault.triggers) {
    Json statements = Json::array();
    for (const Clause& clause : trigger.statements)
      statements.push_back(ClauseJson(clause));
    json["triggers"].push_back(
        {{"program", ClauseJson(trigger.program)}, {"statements", statements}});
    if (!trigger.pipelines.empty())
      json["triggers"].back()["pipelines"] =
          Join(NamesOf(trigger.pipelines), " ");
  }
  return Dump(json, 2) + "\n";
}

}  // namespace xf
