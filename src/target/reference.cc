#include "src/target/reference.h"

#include <algorithm>

#include "src/eval/evaluate.h"
#include "src/oracle/compare.h"
#include "src/program/blocks.h"

namespace xf {
namespace {

// State may be reached through several parents.
std::string_view OwnName(const Leaf& leaf) {
  return std::string_view(leaf.name).substr(leaf.name.rfind('.') + 1);
}

void Amend(const std::vector<Leaf>& known, bool values,
           std::vector<Leaf>& seen) {
  for (Leaf& leaf : seen) {
    const auto own = std::ranges::find(known, OwnName(leaf), OwnName);
    if (own == known.end()) continue;
    leaf.margin = own->margin;
    if (!values) continue;
    leaf.dtype = own->dtype;
    leaf.shape = own->shape;
    leaf.values = own->values;
    leaf.bulk.reset();
  }
}

void Amend(const Call& known, bool values, Call& seen) {
  Amend(known.outputs, values, seen.outputs);
  Amend(known.state, values, seen.state);
}

void Amend(const Calls& known, bool values, Calls& seen) {
  for (size_t i = 0; i < std::min(known.size(), seen.size()); ++i)
    Amend(known[i], values, seen[i]);
}

}  // namespace

Verdict HoldAgainstCpu(const Program& program, Device device,
                       const EagerRun& eager) {
  if (program.Uses(Math::kDraws)) return {};
  Calls seen = eager.calls;
  const Calls known = Evaluate(program, device).eager.calls;
  seen.resize(std::min(seen.size(), known.size()));
  Calls expected = seen;
  Amend(known, /*values=*/true, expected);
  Verdict verdict = Compare(expected, seen, Promise::kState);
  if (verdict.differs())
    verdict.detail += " (the CPU's kernels are the reference)";
  return verdict;
}

void AmendReference(const Program& program, Device device, CheckReply& reply) {
  // Another build or another device has other random numbers.
  const bool values =
      !program.Uses(Math::kDraws) &&
      std::ranges::any_of(program.statements, [](const Statement& each) {
        return OpensFunction(*each.op);
      });
  if (!values && !program.Rounds()) return;
  const EagerRun known = Evaluate(program, device).eager;
  Amend(known.calls, values, reply.eager.calls);
  Amend(known.fresh.empty() ? known.calls : known.fresh, values,
        reply.eager.fresh);
  for (PipelineRun& run : reply.runs)
    Amend(known.calls, /*values=*/false, run.reference);
}

}  // namespace xf
