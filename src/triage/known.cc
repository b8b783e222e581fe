#include "src/triage/known.h"

#include <algorithm>

#include "src/base/data.h"
#include "src/base/errors.h"
#include "src/generate/builder.h"
#include "src/program/edit.h"

namespace xf {

Path ShippedList() { return DataPath("corpus/known"); }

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
      fault.shipped = folder == ShippedList();
      if (fault.shipped) fault.baseline.reset();
      known.Put(fault);
    }
  }
  return known;
}

bool KnownFaults::Excuses(const Fault& finding) const {
  return std::ranges::any_of(faults_, [&](const auto& entry) {
    const Fault& listed = entry.second;
    if (listed.shipped && finding.IsRegression()) return false;
    return (listed.id == finding.id && SameEntry(listed, finding)) ||
           IsDuplicate(listed, finding);
  });
}

std::vector<KnownFaults::Triggered> KnownFaults::SetOffBy(
    const Facts& facts, const Pipeline& pipeline) const {
  std::vector<Triggered> triggered;
  Pipelines lineage = Lineage(pipeline);
  lineage.push_back(&Eager());
  for (const auto& [id, fault] : faults_) {
    if (std::ranges::find_first_of(lineage, fault.affected) == lineage.end())
      continue;
    for (const Trigger& trigger : fault.triggers) {
      if (!trigger.pipelines.empty() &&
          std::ranges::find_first_of(lineage, trigger.pipelines) ==
              lineage.end())
        continue;
      if (auto statements = Match(trigger, facts))
        triggered.push_back({&fault, *std::move(statements)});
    }
  }
  return triggered;
}

const Fault* KnownFaults::Explain(Difference& difference,
                                  Checker& checker) const {
  auto& [program, pipeline, verdict, against] = difference;
  const Evaluation evaluation = Evaluate(program, checker.device());
  if (!evaluation.valid()) return nullptr;
  std::optional<Origin> origin;
  for (const auto& [fault, statements] :
       SetOffBy(Describe(program, evaluation), *pipeline)) {
    if (!CanMerge(*fault, against.change) || !HasShown(*fault, verdict))
      continue;
    // A signature holds the frame that raised.
    if (verdict.signature.empty() && !pipeline->native) {
      if (!origin)
        origin = OriginOf(checker.Blame(program, *pipeline, verdict.kind));
      if (!GoesWrongAt(*fault, *origin)) continue;
    }
    if (statements.empty()) return fault;
    Program cut = program;
    Bypass(cut, statements.back());
    if (cut.outputs.empty() && !cut.sources.empty())
      cut.outputs = {cut.sources[0].var};
    std::optional<Generated> cured = Repair(std::move(cut), checker.device());
    if (!cured) return fault;
    Verdict rest = checker
                       .CheckOne(cured->program, *pipeline,
                                 EffortFor(verdict.kind, Effort::kScreen))
                       .verdict;
    if (!rest.differs() && !(verdict.refuses() && rest.refuses())) return fault;
    difference = {std::move(cured->program), pipeline, std::move(rest)};
    return nullptr;
  }
  return nullptr;
}

}  // namespace xf
