// The routes out of PyTorch, and what each promises.

#ifndef EXPORTFUZZ_SRC_ORACLE_PIPELINE_H_
#define EXPORTFUZZ_SRC_ORACLE_PIPELINE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace xf {

// Each includes those before it.
enum class Promise : uint8_t {
  kOutputs,  // Keeps no state, so each call is held against a fresh module.
  kState,
  kAliasing,
};

enum class Use : uint8_t {
  kAlways,     // By default in `check` and `run`.
  kCampaigns,  // By default in `run`.
  kOnRequest,
};

struct Pipeline {
  std::string_view name;
  std::string_view parent;  // Whose faults it inherits; empty if nobody's.
  std::string_view stage;   // The stage that it adds to its parent.
  Promise promise;
  bool takes_shared_mutation;  // Of storage shared among inputs or buffers.
  Use use;
  double seconds;  // Rough CPU cost of one program, parents included.
};

using Pipelines = std::vector<const Pipeline*>;

// Parents come before their children, and pointers order the same way.
std::span<const Pipeline> AllPipelines();

// Throws InputError, with a suggestion.
const Pipeline& PipelineNamed(std::string_view name);

// Those of `names`, once each, in the given order.
Pipelines PipelinesNamed(const std::vector<std::string>& names);

Pipelines DefaultPipelines(Use use);

std::vector<std::string> NamesOf(const Pipelines& pipelines);

// Its ancestors, earliest first, then itself.
Pipelines Lineage(const Pipeline& pipeline);

// Whether it runs .xf programs in this process, on the linked LibTorch.
inline bool IsNative(const Pipeline& pipeline) {
  return pipeline.name == "functionalize";
}

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_PIPELINE_H_
