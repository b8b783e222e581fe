#include "src/oracle/pipeline.h"

#include <algorithm>
#include <regex>

#include "src/base/data.h"
#include "src/base/errors.h"
#include "src/base/json.h"
#include "src/base/text.h"

namespace xf {
namespace {

constexpr auto kUseName = NamesOf<Use>("always", "campaigns", "request");

RefusalRule ReadRule(const Json& json) {
  const auto matches =
      [words = std::regex(TextAt(json, "words"))](const std::string& line) {
        return std::regex_search(line, words,
                                 std::regex_constants::match_continuous);
      };
  return {Split(TextAt(json, "stages"), ' '), json.at("raised_in"), matches,
          json.at("unpromised")};
}

const Pipeline* Find(const std::vector<Pipeline>& table,
                     std::string_view name) {
  const auto found = std::ranges::find(table, name, &Pipeline::name);
  return found == table.end() ? nullptr : &*found;
}

Pipeline ReadPipeline(const Json& json, const std::vector<Pipeline>& earlier) {
  Pipeline pipeline{
      .name = json.at("name"),
      .parent = Find(earlier, TextAt(json, "parent")),
      .after = Find(earlier, TextAt(json, "after")),
      .stage = json.at("blame"),
      .substages = json.at("substages"),
      .promise = kPromiseName.Find(TextAt(json, "promise")).value(),
      .takes_shared_mutation = json.at("takes_shared_mutation"),
      .use = kUseName.Find(TextAt(json, "use")).value(),
      .seconds = json.at("seconds"),
      .sources = json.at("sources"),
      .native = json.at("native"),
      .lint = json.at("lint"),
      .moves = json.at("moves"),
      .probes = json.at("probes")};
  std::ranges::transform(json.at("refusals"),
                         std::back_inserter(pipeline.refusals), ReadRule);
  return pipeline;
}

const std::vector<Pipeline>& Table() {
  static const std::vector<Pipeline> kTable = [] {
    const Json declared =
        Json::parse(ReadFile(DataPath("src/worker/python/pipelines.json")));
    std::vector<Pipeline> table;
    table.reserve(declared.size());
    for (const Json& each : declared)
      table.push_back(ReadPipeline(each, table));
    return table;
  }();
  return kTable;
}

}  // namespace

const Pipeline& PipelineNamed(std::string_view name) {
  if (const Pipeline* found = Find(Table(), name)) return *found;
  const std::vector<std::string> all =
      NamesOf(DefaultPipelines(Use::kOnRequest));
  const std::string suggestion = Suggestion(name, all);
  throw InputError(
      "unknown pipeline '" + OneLine(name, 40) + "'" +
      (suggestion.empty() ? "; there are " + Join(all, ", ") : suggestion));
}

Pipelines PipelinesNamed(const std::vector<std::string>& names) {
  Pipelines pipelines;
  for (const std::string& name : names) {
    const Pipeline* pipeline = &PipelineNamed(name);
    if (std::ranges::count(pipelines, pipeline) == 0)
      pipelines.push_back(pipeline);
  }
  return pipelines;
}

Pipelines DefaultPipelines(Use use) {
  Pipelines pipelines;
  for (const Pipeline& pipeline : Table()) {
    if (pipeline.use <= use) pipelines.push_back(&pipeline);
  }
  return pipelines;
}

std::vector<std::string> NamesOf(const Pipelines& pipelines) {
  std::vector<std::string> names;
  for (const Pipeline* pipeline : pipelines) names.push_back(pipeline->name);
  return names;
}

Pipelines Lineage(const Pipeline& pipeline) {
  Pipelines lineage;
  if (pipeline.parent != nullptr) lineage = Lineage(*pipeline.parent);
  lineage.push_back(&pipeline);
  return lineage;
}

bool Inherits(const Pipeline& pipeline, const Pipeline& ancestor) {
  return std::ranges::count(Lineage(pipeline), &ancestor) > 0;
}

}  // namespace xf
