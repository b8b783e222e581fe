#include "src/oracle/pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "src/base/data.h"
#include "src/base/errors.h"
#include "src/base/json.h"
#include "src/base/text.h"

namespace xf {
namespace {

constexpr size_t kMostPipelines = 1000;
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

Pipeline ReadPipeline(const Json& json, Provenance provenance,
                      const std::vector<Pipeline>& earlier) {
  const auto keeps = [&](const char* what) {
    return std::ranges::count(json.at("keeps"), Json(what)) > 0;
  };
  Pipeline pipeline{
      .name = json.at("name"),
      .provenance = provenance,
      .file = json.at("file"),
      .after = Find(earlier, TextAt(json, "after")),
      .stage = json.at("blame"),
      .component = json.at("component"),
      .shipped = json.at("shipped"),
      .substages = json.at("substages"),
      .promise = kPromiseName.Find(TextAt(json, "promise")).value(),
      .keeps = {keeps("gradients"), keeps("random"), keeps("layout")},
      .takes_shared_mutation = json.at("takes_shared_mutation"),
      .takes_new_layouts = json.at("takes_new_layouts"),
      .use = kUseName.Find(TextAt(json, "use")).value(),
      .seconds = json.at("seconds"),
      .share = json.at("share"),
      .sources = json.at("sources"),
      .native = json.at("native"),
      .lint = json.at("lint"),
      .moves = json.at("moves"),
      .isolates = json.at("isolates"),
      .probes = json.at("probes")};
  for (const Json& parent : json.at("parents"))
    pipeline.parents.push_back(Find(earlier, parent.get<std::string>()));
  std::ranges::transform(json.at("refusals"),
                         std::back_inserter(pipeline.refusals), ReadRule);
  return pipeline;
}

// The table only grows, and never moves, so pointers into it stay valid.
std::vector<Pipeline>& Table() {
  static std::vector<Pipeline> table = [] {
    std::vector<Pipeline> built_in;
    built_in.reserve(kMostPipelines);
    const Path file = DataPath("src/worker/python/pipelines.json");
    for (const Json& each : Json::parse(ReadFile(file)))
      built_in.push_back(ReadPipeline(each, Provenance::kBuiltIn, built_in));
    return built_in;
  }();
  return table;
}

Pipeline& EntryFor(std::string_view name) {
  const auto found = std::ranges::find(Table(), name, &Pipeline::name);
  if (found != Table().end()) return *found;
  if (Table().size() == kMostPipelines)
    throw InputError(
        fmt::format("more than {} pipelines are named", kMostPipelines));
  return Table().emplace_back(Pipeline{.name = std::string(name),
                                       .stage = std::string(name),
                                       .component = std::string(name)});
}

}  // namespace

const Pipeline& PipelineNamed(std::string_view name) {
  const Pipeline* found = Find(Table(), name);
  if (found != nullptr && found->provenance != Provenance::kStored)
    return *found;
  const std::vector<std::string> all =
      NamesOf(DefaultPipelines(Use::kOnRequest));
  std::string help = Suggestion(name, all);
  if (help.empty())
    help = "; there are " + Join(all, ", ") +
           ", and those whose files --pipelines gives";
  throw InputError("unknown pipeline '" + OneLine(name, 40) + "'" + help);
}

const Pipeline& StoredPipeline(std::string_view name) {
  const bool well_formed =
      !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '+';
      });
  return well_formed ? EntryFor(name) : PipelineNamed(name);
}

const Pipeline& AddPipeline(std::string_view declaration) {
  const Json json = Json::parse(declaration);
  return EntryFor(TextAt(json, "name")) =
             ReadPipeline(json, Provenance::kGiven, Table());
}

Pipelines PipelinesNamed(const std::vector<std::string>& names,
                         PipelineLookup lookup) {
  Pipelines pipelines;
  for (const std::string& name : names) {
    const Pipeline* pipeline = &lookup(name);
    if (std::ranges::count(pipelines, pipeline) == 0)
      pipelines.push_back(pipeline);
  }
  return pipelines;
}

Pipelines DefaultPipelines(Use use) {
  Pipelines pipelines;
  for (const Pipeline& pipeline : Table()) {
    if (pipeline.provenance == Provenance::kBuiltIn && pipeline.use <= use)
      pipelines.push_back(&pipeline);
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
  for (const Pipeline* parent : pipeline.parents) {
    for (const Pipeline* each : Lineage(*parent)) {
      if (std::ranges::count(lineage, each) == 0) lineage.push_back(each);
    }
  }
  lineage.push_back(&pipeline);
  return lineage;
}

bool Inherits(const Pipeline& pipeline, const Pipeline& ancestor) {
  return std::ranges::count(Lineage(pipeline), &ancestor) > 0;
}

bool RunsWith(const Pipelines& selected, const Pipeline& pipeline) {
  return &pipeline == &Eager() ||
         std::ranges::any_of(selected, [&](const Pipeline* each) {
           return Inherits(*each, pipeline);
         });
}

}  // namespace xf
