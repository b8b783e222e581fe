#include "src/triage/known.h"

#include <algorithm>
#include <set>

#include "src/base/errors.h"
#include "src/generate/builder.h"
#include "src/program/edit.h"
#include "src/triage/cause.h"

namespace xf {

KnownFaults KnownFaults::Load(const std::vector<Path>& folders) {
  KnownFaults known;
  for (const Path& folder : folders) {
    if (!std::filesystem::is_directory(folder)) {
      throw InputError(folder.string() + ": no such folder of known faults");
    }
    for (const Path& entry : ListFolder(folder)) {
      if (!std::filesystem::is_directory(entry)) continue;
      Fault fault = ReadFault(entry);
      fault.known = true;
      fault.hits = 0;
      known.Put(std::move(fault));
    }
  }
  return known;
}

void KnownFaults::Put(Fault fault) {
  const std::string id = fault.id;
  faults_.insert_or_assign(id, std::move(fault));
}

std::vector<KnownFaults::Obstacle> KnownFaults::Obstacles(
    const Facts& facts, const Pipeline& pipeline) const {
  std::vector<Obstacle> obstacles;
  const Pipelines lineage = Lineage(pipeline);
  for (const auto& [id, fault] : faults_) {
    if (std::ranges::find_first_of(lineage, fault.affected) == lineage.end())
      continue;
    for (const Trigger& trigger : fault.triggers) {
      if (!trigger.pipelines.empty() &&
          std::ranges::find_first_of(lineage, trigger.pipelines) ==
              lineage.end())
        continue;
      if (auto statements = Match(trigger, facts))
        obstacles.push_back({&fault, *std::move(statements)});
    }
  }
  return obstacles;
}

const Fault* KnownFaults::Named(const Verdict& verdict) const {
  for (const auto& [id, fault] : faults_) {
    if (SameSymptom(fault.kind, fault.signature, verdict)) return &fault;
  }
  return nullptr;
}

bool KnownFaults::Covers(const Program& program, const Evaluation& evaluation,
                         const Pipeline& pipeline,
                         const Verdict& verdict) const {
  if (!verdict.signature.empty()) return Named(verdict) != nullptr;
  return !Obstacles(Describe(program, evaluation), pipeline).empty();
}

KnownFaults::Explanation KnownFaults::Explain(Program program, Device device,
                                              const Pipeline& pipeline,
                                              Verdict verdict,
                                              const Recheck& recheck) const {
  for (Evaluation evaluation = Evaluate(program, device); evaluation.valid();) {
    // Learned support steers around an error. Around a lint only triggers do,
    // so a hit that none explains is worth a look.
    if (const Fault* named = Named(verdict);
        named != nullptr && verdict.kind == Kind::kError &&
        IsToldBySignature(verdict.kind, verdict.signature))
      return {named, std::move(program), std::move(verdict)};
    std::vector<Obstacle> obstacles =
        Obstacles(Describe(program, evaluation), pipeline);
    // A fault that stops the target cannot be what gave a wrong result, but a
    // wrong dtype or shape can stop it later.
    std::erase_if(obstacles, [&](const Obstacle& o) {
      const bool misleads =
          verdict.kind == Kind::kError &&
          (o.fault->kind == Kind::kDType || o.fault->kind == Kind::kShape);
      return o.fault->signature != verdict.signature && !misleads;
    });
    if (obstacles.empty()) break;
    const Obstacle& first = obstacles.front();
    std::optional<Program> cured;
    if (!first.statements.empty())
      cured = RemoveStatements(program, {first.statements.back()}, device);
    if (!cured) return {.fault = first.fault};
    evaluation = Evaluate(*cured, device);
    verdict = recheck(*cured, evaluation);
    if (!verdict.differs()) return {.fault = first.fault};
    program = *std::move(cured);
  }
  return {nullptr, std::move(program), std::move(verdict)};
}

std::optional<Program> RemoveStatements(Program program,
                                        const std::vector<size_t>& statements,
                                        Device device) {
  // Last first, since removing one moves only those after it.
  for (const size_t index :
       std::set<size_t, std::greater<>>(statements.begin(), statements.end())) {
    Bypass(program, index);
  }
  if (program.outputs.empty() && !program.sources.empty())
    program.outputs = {program.sources[0].var};
  std::optional<Generated> repaired = Repair(std::move(program), device);
  if (!repaired) return std::nullopt;
  return std::move(repaired->program);
}

}  // namespace xf
