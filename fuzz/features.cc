#include "fuzz/features.h"

#include <map>

#include "src/base/random.h"

namespace xf {
namespace {

enum class Aspect : uint8_t { kPair, kChain, kDTypes, kLayout, kArgument };

template <typename... Parts>
uint64_t Hash(Parts... parts) {
  uint64_t hash = 0;
  ((hash = Random(hash ^ static_cast<uint64_t>(parts)).Next()), ...);
  return hash;
}

uint64_t LayoutOf(const TensorInfo& info) {
  return Hash(info.contiguous, info.overlapping, info.offset > 0,
              info.count == 0, info.rank() == 0);
}

// The ops that have touched one storage.
struct History {
  const Op* last_alias = nullptr;
  std::vector<Family> families;
};

void AddChains(const Op& op, bool writes, History& history,
               std::vector<uint64_t>& features) {
  // Exact pairs only where they matter most, or every program would be new.
  if (history.last_alias != nullptr) {
    const bool exact = op.family == Family::kView || op.family == Family::kCopy;
    features.push_back(Hash(Aspect::kPair, history.last_alias->index, op.family,
                            exact ? op.index : 0, writes));
  }
  history.families.push_back(op.family);
  if (const size_t n = history.families.size(); n >= 3) {
    features.push_back(Hash(Aspect::kChain, history.families[n - 3],
                            history.families[n - 2], op.family, writes));
  }
}

}  // namespace

std::vector<uint64_t> FeaturesOf(const Program& program,
                                 const Evaluation& evaluation) {
  std::vector<uint64_t> features;
  std::map<int, History> histories;
  for (size_t i = 0; i < program.statements.size(); ++i) {
    const Statement& statement = program.statements[i];
    const Op& op = *statement.op;
    const auto& [operands, result] = evaluation.steps[i];
    for (size_t param = 0; param < op.params.size(); ++param) {
      features.push_back(Hash(Aspect::kArgument, op.index, param,
                              statement.args[param].index()));
    }
    for (const auto& [param, var, before] : operands) {
      History& history = histories[before.storage];
      AddChains(op, op.params[param].Writes(), history, features);
      const bool aliases = result && result->storage == before.storage;
      if (aliases || op.family == Family::kMetadata) history.last_alias = &op;
      const TensorInfo& after = result ? *result : operands[0].before;
      features.push_back(
          Hash(Aspect::kDTypes, op.family, op.math, before.dtype, after.dtype));
      features.push_back(
          Hash(Aspect::kLayout, op.index, param, LayoutOf(before), aliases));
    }
  }
  return features;
}

}  // namespace xf
