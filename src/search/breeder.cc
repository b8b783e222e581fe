#include "src/search/breeder.h"

#include <cmath>

#include "src/generate/generator.h"
#include "src/generate/mutator.h"
#include "src/search/packer.h"
#include "src/search/tuning.h"

namespace xf {
namespace {

Program PickParent(const Corpus& corpus, const Pipeline& pipeline,
                   Random& random) {
  std::vector<double> weights;
  weights.reserve(corpus.entries().size());
  for (const auto& [name, entry] : corpus.entries()) {
    const bool foreign =
        entry.pipeline != nullptr && entry.pipeline != &pipeline;
    weights.push_back((foreign ? tuning::kForeignParent : 1) /
                      std::sqrt(entry.lines.size() + 4));
  }
  const auto entry =
      std::next(corpus.entries().begin(),
                static_cast<ptrdiff_t>(random.Weighted(weights)));
  return PickMember(entry->second.program, random);
}

}  // namespace

std::optional<Program> Breed(const Corpus& corpus, const Pipeline& pipeline,
                             const Swarm& swarm, Device device,
                             Random& random) {
  if (corpus.entries().empty()) return std::nullopt;
  Program program = PickParent(corpus, pipeline, random);
  // It may have been stored for another device, or written by hand.
  std::optional<Generated> child = Repair(std::move(program), device);
  if (child && random.Chance(tuning::kSplice)) {
    const auto mate = Repair(PickParent(corpus, pipeline, random), device);
    child = mate ? Splice(child->program, mate->program, swarm, device, random)
                 : std::nullopt;
  }
  for (int64_t left = random.Between(1, tuning::kMostMutations);
       child && left > 0; --left) {
    if (auto mutant = Mutate(child->program, swarm, device, random))
      child = std::move(mutant);
  }
  if (child && std::ssize(child->program.statements) < weights::kShortest)
    child = Extend(child->program, weights::kShortest, swarm, device, random);
  if (!child) return std::nullopt;
  return std::move(child->program);
}

}  // namespace xf
