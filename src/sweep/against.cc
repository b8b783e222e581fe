#include "src/sweep/against.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "src/base/text.h"
#include "src/campaign/triager.h"
#include "src/program/text.h"
#include "src/store/damage.h"
#include "src/store/folder_lock.h"

namespace xf {
namespace {

// Two sweeps seldom pack alike, so any pack with the same symptom stands for
// it.
Verdict OfSuchPacks(const SweepRecord& before, const std::string& pipeline,
                    const Verdict& now) {
  for (const auto& [id, each] : before.cases) {
    const auto found = each.verdicts.find(pipeline);
    if (each.source.table != kPacksTable || found == each.verdicts.end())
      continue;
    const Verdict& old = found->second.verdict;
    if (old.kind == now.kind && old.signature == now.signature) return old;
  }
  return {};
}

Verdict Earlier(const SweepRecord& before, const std::string& id,
                const SweptCase& each, const std::string& pipeline) {
  if (const auto found = before.cases.find(id);
      found != before.cases.end() && found->second.verdicts.contains(pipeline))
    return found->second.verdicts.at(pipeline).verdict;
  if (each.source.table == kPacksTable &&
      std::ranges::count(before.pipelines, pipeline) > 0)
    return OfSuchPacks(before, pipeline, each.verdicts.at(pipeline).verdict);
  // A case has a verdict of eager's only where that fails.
  if (const auto found = before.cases.find(id);
      pipeline == Eager().name && found != before.cases.end())
    return {};
  return Verdict::Skipped("the older sweep lacks the case");
}

}  // namespace

SweepComparison Compare(const SweepRecord& before, const SweepRecord& now) {
  SweepComparison comparison;
  for (const auto& [id, each] : now.cases) {
    for (const auto& [pipeline, result] : each.verdicts) {
      Verdict old = Earlier(before, id, each, pipeline);
      const BaselineResult against{ChangeBetween(old, result.verdict), old};
      if (against.unjudged())
        ++comparison.unjudged[against.WhyUnjudged(StoredPipeline(pipeline),
                                                  result.verdict)];
      if (old.skipped() || result.verdict.skipped()) {
        ++comparison.uncompared;
        continue;
      }
      ++comparison.compared;
      comparison.improved += result.verdict.ok() && !old.ok() ? 1 : 0;
      if (against.regression())
        comparison.regressions.push_back({&each, pipeline, std::move(old)});
    }
  }
  std::ranges::stable_sort(
      comparison.regressions, {}, [](const SweepComparison::Regression& each) {
        return each.swept->ProgramFor(each.pipeline).size();
      });
  return comparison;
}

RunOutcome OutcomeOf(const SweepRecord& sweep,
                     const SweepComparison* comparison) {
  Record record = sweep.run;
  record.required = {sweep.pipelines.begin(), sweep.pipelines.end()};
  int64_t wrong = 0;
  for (const auto& [id, each] : sweep.cases) {
    for (const auto& [pipeline, result] : each.verdicts) {
      record.Count(pipeline, result.verdict);
      wrong += result.verdict.differs() ? 1 : 0;
    }
  }
  int64_t findings = wrong;
  if (comparison != nullptr) {
    record.unjudged = comparison->unjudged;
    findings = std::ssize(comparison->regressions);
    const auto old = wrong - std::ranges::count_if(
                                 comparison->regressions,
                                 [](const SweepComparison::Regression& each) {
                                   return each.now().differs();
                                 });
    record.differences += {old, {{Ending::kOld, old}}};
  }
  record.differences += {findings, {{Ending::kFinding, findings}}};
  if (findings > 0) {
    record.failures.push_back(fmt::format(
        "{} {}.", Plural(findings, "verdict"),
        comparison != nullptr ? "got worse" : "of the sweep went wrong"));
  }
  return Decide(record);
}

std::vector<std::string> ReduceRegressions(const SweepComparison& comparison,
                                           Builds builds, const Path& folder) {
  const FolderLock lock(folder);
  SetAsideDamage(folder);
  Store store(folder, {});
  store.BeginRun();
  Findings findings(builds, store);
  Triager triager(findings);
  for (const SweepComparison::Regression& each : comparison.regressions) {
    if (Now() > builds.target.options().deadline) break;
    const Difference difference{
        ParseProgram(each.swept->ProgramFor(each.pipeline),
                     "a case of the sweep")
            .program,
        &PipelineNamed(each.pipeline), each.now()};
    triager.Take({difference});
    while (triager.CountReductions() > 0) triager.Reduce();
  }
  triager.Close();
  findings.SaveHits();
  std::vector<std::string> titles;
  for (const Fault& fault : ReadFindings(folder)) titles.push_back(fault.title);
  return titles;
}

}  // namespace xf
