// Two observations and a pipeline's promises give a verdict.

#ifndef EXPORTFUZZ_SRC_ORACLE_ORACLE_H_
#define EXPORTFUZZ_SRC_ORACLE_ORACLE_H_

#include <span>

#include "src/oracle/compare.h"
#include "src/oracle/observation.h"
#include "src/oracle/pipeline.h"
#include "src/oracle/verdict.h"

namespace xf {

// For a user's model, a difference names the inputs that showed it, and the
// notes of an `ok` say what was not compared.
Verdict Judge(const Pipeline& pipeline, const EagerRun& eager,
              const PipelineRun& run, const Precision& precision = kExact);

// Returns a verdict for each program of a pack, given their numbers of outputs.
// Returns none unless outputs are all that there is to compare.
std::vector<Verdict> JudgeParts(const Pipeline& pipeline, const EagerRun& eager,
                                const PipelineRun& run,
                                std::span<const size_t> parts);

// Returns the first node of the run that is wrong, if one is known.
std::optional<Divergence> FirstDivergence(const PipelineRun& run,
                                          const Precision& precision);

// The step to blame for the run's difference. A wrong graph or node comes
// before the error that it leads to. Its `stack` is empty if none can be told.
Step BlamedStep(const PipelineRun& run,
                const std::optional<Divergence>& divergence);

// Only a wrong dtype or shape can be why a later node fails.
inline bool MayCauseFailure(const Divergence& divergence) {
  return !divergence.through_alias && divergence.aspect != "value";
}

inline constexpr std::string_view kLosesWrite =
    "does not carry a write to the other tensors that share the storage";

inline constexpr std::string_view kUnsteadyEager =
    "eager disagrees with itself";

// Why a user's module cannot be a reference, starting with those words.
std::optional<std::string> Unsteadiness(const EagerRun& eager,
                                        const Precision& precision);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_ORACLE_H_
