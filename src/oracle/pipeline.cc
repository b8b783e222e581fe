#include "src/oracle/pipeline.h"

#include <algorithm>
#include <array>

#include "src/base/errors.h"
#include "src/base/text.h"

namespace xf {

std::span<const Pipeline> AllPipelines() {
  using enum Promise;
  using enum Use;
  // clang-format off
  static constexpr auto kPipelines = std::to_array<Pipeline>({
      // name          parent        stage                 promise    shared use         seconds
      {"functionalize", "",          "functionalization",  kState,    false, kCampaigns, 0.0004},
      {"export",       "",           "tracing",            kAliasing, true,  kAlways,    0.03},
      {"strict",       "",           "tracing by dynamo",  kAliasing, true,  kAlways,    0.1},
      {"saveload",     "export",     "serialization",      kAliasing, true,  kCampaigns, 0.05},
      {"reexport",     "export",     "tracing again",      kState,    true,  kCampaigns, 0.04},
      {"unflatten",    "export",     "unflattening",       kState,    true,  kCampaigns, 0.02},
      {"portable",     "export",     "tracing",            kState,    true,  kAlways,    0.02},
      {"moved",        "export",     "moving to a device", kState,    false, kCampaigns, 0.04},
      {"functional",   "export",     "functionalization",  kState,    false, kCampaigns, 0.08},
      {"decomposed",   "functional", "decomposition",      kState,    false, kAlways,    0.16},
      {"relax",        "decomposed", "TVM",                kOutputs,  false, kAlways,    0.3},
      {"relax-raw",    "export",     "TVM",                kOutputs,  false, kCampaigns, 0.14},
      {"relax-fx",     "",           "TVM",                kOutputs,  true,  kCampaigns, 0.11},
      {"aot-eager",    "",           "AOTAutograd",        kAliasing, true,  kOnRequest, 0.2},
      {"inductor",     "aot-eager",  "Inductor",           kAliasing, true,  kOnRequest, 3},
      {"aoti",         "decomposed", "AOTInductor",        kState,    false, kOnRequest, 8},
      {"onnx",         "decomposed", "ONNX",               kOutputs,  false, kOnRequest, 3},
  });
  // clang-format on
  return kPipelines;
}

const Pipeline& PipelineNamed(std::string_view name) {
  const auto found = std::ranges::find(AllPipelines(), name, &Pipeline::name);
  if (found != AllPipelines().end()) return *found;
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
  for (const Pipeline& pipeline : AllPipelines()) {
    if (pipeline.use <= use) pipelines.push_back(&pipeline);
  }
  return pipelines;
}

std::vector<std::string> NamesOf(const Pipelines& pipelines) {
  std::vector<std::string> names;
  for (const Pipeline* pipeline : pipelines) names.emplace_back(pipeline->name);
  return names;
}

Pipelines Lineage(const Pipeline& pipeline) {
  Pipelines lineage;
  if (!pipeline.parent.empty())
    lineage = Lineage(PipelineNamed(pipeline.parent));
  lineage.push_back(&pipeline);
  return lineage;
}

}  // namespace xf
