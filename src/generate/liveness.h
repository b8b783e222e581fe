// Tracing is dear, so it is spent only on statements that show.

#ifndef EXPORTFUZZ_SRC_GENERATE_LIVENESS_H_
#define EXPORTFUZZ_SRC_GENERATE_LIVENESS_H_

#include "src/base/random.h"
#include "src/eval/evaluate.h"
#include "src/program/program.h"

namespace xf {

// Whether the observation changes when the statement is deleted, with its
// subject standing in for its result, or when its alias is made a copy.
bool IsLive(const Program& program, const Evaluation& evaluation,
            size_t statement, Device device);

// Removes the writes that nothing observes.
void PruneDeadWrites(Program& program, Device device);

// Most pipelines may return a copy for an alias, so only a write shows which a
// statement made. This adds one to a result for which that does not yet show,
// and returns both tensors.
void RevealAliasing(Program& program, Device device, Random& random);

// Whether it mutates, casts, or decides between a copy and an alias.
bool IsWorthTracing(const Program& program);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_LIVENESS_H_
