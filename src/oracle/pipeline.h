// The routes out of PyTorch, as their Python files declare them.

#ifndef EXPORTFUZZ_SRC_ORACLE_PIPELINE_H_
#define EXPORTFUZZ_SRC_ORACLE_PIPELINE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/names.h"

namespace xf {

// Each promise includes those before it.
enum class Promise : uint8_t {
  kOutputs,  // It keeps no state, so each call is held against a fresh module.
  kState,
  kAliasing,
};
inline constexpr auto kPromiseName =
    NamesOf<Promise>("outputs", "state", "aliasing");

// What a pipeline keeps of eager's behaviour, beside its promise.
struct Keeps {
  bool gradients = false;
  bool random = false;  // It has eager's stream under the same seed.
  bool layout = false;
};

enum class Use : uint8_t {
  kAlways,     // `check` and `run` use it by default.
  kCampaigns,  // `run` uses it by default.
  kOnRequest,
};

enum class Provenance : uint8_t {
  kBuiltIn,
  kGiven,   // The command line gave its file, or its passes.
  kStored,  // Only its name is known, from a stored file, so it cannot run.
};

// A way in which a target says that it does not offer something.
struct RefusalRule {
  std::vector<std::string> stages;
  std::string raised_in;  // The innermost Python file's path begins with this.
  std::function<bool(const std::string&)> matches;  // It gets "TYPE: MESSAGE".
  // The rule holds only for inputs that export has not promised to take.
  bool unpromised = false;
};

// docs/architecture.md describes the declaration that these fields come from.
struct Pipeline {
  std::string name;
  Provenance provenance = Provenance::kStored;
  std::string file;  // The absolute path, if it is a user's.
  std::vector<const Pipeline*> parents;  // It inherits their faults.
  const Pipeline* after = nullptr;       // It starts from that one's program.
  std::string stage;                     // This is blamed for its own faults.
  std::string component;  // A title names this as what goes wrong.
  bool shipped = true;    // Users deploy models by this route.
  // These stages of the worker are blamed by name.
  std::map<std::string, std::string> substages;
  Promise promise = Promise::kOutputs;
  Keeps keeps;
  bool takes_shared_mutation = false;  // Inputs or buffers may share storage.
  bool takes_new_layouts =
      false;  // Strides or overlap may differ between calls.
  Use use = Use::kOnRequest;
  double seconds = 0;  // One program costs about this, parents included.
  double share = 1;    // Its part of a campaign's time goes with this.
  std::vector<std::string> sources;  // It runs these packages beside PyTorch.
  std::vector<RefusalRule> refusals;
  bool native = false;  // It runs .xf programs on the linked LibTorch.
  bool lint = false;
  bool moves = false;     // Its results are on a second device.
  bool isolates = false;  // A program that it stops at does not stop its pack.
  bool probes = false;    // It can report the value of each node.
};

using Pipelines = std::vector<const Pipeline*>;

// Throws InputError, with a suggestion.
const Pipeline& PipelineNamed(std::string_view name);

// Every program runs on this one first, so it is never chosen and always there.
inline const Pipeline& Eager() { return PipelineNamed("eager"); }

// Takes any name that a pipeline could have, since a stored file may come from
// a run with pipelines that this one lacks. Throws InputError for other text.
const Pipeline& StoredPipeline(std::string_view name);

using PipelineLookup = const Pipeline& (*)(std::string_view name);

// Returns those of `names`, once each, in the given order.
Pipelines PipelinesNamed(const std::vector<std::string>& names,
                         PipelineLookup lookup = PipelineNamed);

// Adds the pipeline that the worker has declared with this JSON.
const Pipeline& AddPipeline(std::string_view declaration);

// Returns built-in ones. Parents come before their children, and pointers order
// the same way.
Pipelines DefaultPipelines(Use use);

std::vector<std::string> NamesOf(const Pipelines& pipelines);

// Returns its ancestors, earliest first, and then itself.
Pipelines Lineage(const Pipeline& pipeline);

// Whether `pipeline` is `ancestor`, or inherits from it.
bool Inherits(const Pipeline& pipeline, const Pipeline& ancestor);

// Whether a run of the `selected` pipelines can run this one too.
bool RunsWith(const Pipelines& selected, const Pipeline& pipeline);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_PIPELINE_H_
