#include "src/search/random_source.h"

#include "src/generate/case.h"
#include "src/generate/data.h"
#include "src/generate/enlarge.h"
#include "src/generate/generator.h"
#include "src/generate/liveness.h"
#include "src/generate/mutator.h"
#include "src/search/tuning.h"

namespace xf {
namespace {

// Only then does it matter whether a transfer copies.
bool WritesAfterTransfer(const Candidate& candidate) {
  for (size_t i = 0; i < candidate.program.statements.size(); ++i) {
    const Statement& statement = candidate.program.statements[i];
    if (statement.op->family == Family::kConvert &&
        (statement.op->name == "to.other" ||
         !statement.Arg("device").Is<Absent>()) &&
        Has(candidate.facts.statements[i].facts,
            {Topic::kTensor, "written-later", "result"}))
      return true;
  }
  return false;
}

}  // namespace

bool RandomSource::Suits(const Pipeline& pipeline) const {
  if (part_ == nullptr) return true;
  if (IsAbout(Feature::kGradients)) return pipeline.keeps.gradients;
  // Nothing says whether a user's back end optimizes or compiles.
  if (IsAbout(Feature::kLargeTensors) || IsAbout(Feature::kNearTwins))
    return pipeline.seconds >= tuning::kCompiles || !pipeline.file.empty();
  return !pipeline.lint;
}

Pipelines RandomSource::Leaders() {
  Pipelines leaders = pipelines_;
  std::erase_if(leaders, [&](const Pipeline* each) { return !Suits(*each); });
  return leaders;
}

std::optional<Candidate> RandomSource::Next(const Pipeline& pipeline,
                                            const Filter& admits) {
  std::vector<double> biases;
  for (const Op& op : AllOps())
    biases.push_back(support_.at(&pipeline).Bias(op));
  const auto bias = [&](const Op& op) { return biases[op.index]; };
  const bool needs_transfer =
      (pipeline.lint || pipeline.moves) && random_.Chance(0.5);
  const bool from_seed = !seeds_.empty() && random_.Chance(tuning::kExceptions);
  for (int draw = 0;; ++draw) {
    Swarm swarm = Swarm::Draw(random_, bias);
    if (part_ != nullptr) swarm.Add(*part_, random_, bias);
    std::optional<Generated> made;
    if (from_seed) made = Repair(random_.Pick(seeds_), device_);
    if (made) made = Mutate(made->program, swarm, device_, random_);
    std::optional<Candidate> first = MakeCandidate(
        (made ? *std::move(made) : Generate(swarm, device_, random_)).program,
        device_);
    if (!first) continue;
    if (draw >= tuning::kDraws) return first;
    if ((needs_transfer && draw < tuning::kDraws / 2 &&
         !WritesAfterTransfer(*first)) ||
        !admits(*first))
      continue;
    // Outputs keep a stage from dropping or fusing their statements, and wide
    // values rule out most arithmetic, so half of the programs go without.
    Program program = std::move(first->program);
    if (random_.Chance(0.5)) RevealAliasing(program, device_, random_);
    if (random_.Chance(0.5)) Widen(program, device_, random_);
    if (!IsAbout(Feature::kNearTwins) && random_.Chance(0.5))
      ReturnEverything(program, device_);
    PruneDeadWrites(program, device_);
    if (IsAbout(Feature::kLargeTensors)) {
      std::optional<Program> large = Enlarge(program, device_, random_);
      if (!large) continue;
      program = *std::move(large);
    } else if (part_ == nullptr && !IsWorthTracing(program)) {
      continue;
    }
    std::optional<Candidate> last = MakeCandidate(std::move(program), device_);
    if (last && admits(*last)) return last;
  }
}

}  // namespace xf
