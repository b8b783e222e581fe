#include "src/sweep/against.h"

#include <algorithm>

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
  return Verdict::Skipped("");
}

}  // namespace

SweepComparison Compare(const SweepRecord& before, const SweepRecord& now) {
  SweepComparison comparison;
  for (const auto& [id, each] : now.cases) {
    for (const auto& [pipeline, result] : each.verdicts) {
      Verdict old = Earlier(before, id, each, pipeline);
      if (old.outcome == Outcome::kSkipped ||
          result.verdict.outcome == Outcome::kSkipped) {
        ++comparison.uncompared;
        continue;
      }
      ++comparison.compared;
      comparison.improved += result.verdict.ok() && !old.ok() ? 1 : 0;
      if (ChangeBetween(old, result.verdict) == Change::kRegression)
        comparison.regressions.push_back({&each, pipeline, std::move(old)});
    }
  }
  std::ranges::stable_sort(
      comparison.regressions, {}, [](const SweepComparison::Regression& each) {
        return each.swept->ProgramFor(each.pipeline).size();
      });
  return comparison;
}

std::vector<std::string> ReduceRegressions(const SweepComparison& comparison,
                                           Builds builds, const Path& folder,
                                           Seconds time) {
  const FolderLock lock(folder);
  SetAsideDamage(folder);
  Store store(folder, {});
  store.BeginRun();
  const Seconds deadline = Now() + time;
  Triager triager(builds, store, deadline + tuning::kTriageGrace,
                  /*budgeted=*/false);
  for (const SweepComparison::Regression& each : comparison.regressions) {
    if (Now() > deadline) break;
    store.Refresh();
    triager.Handle({ParseProgram(each.swept->ProgramFor(each.pipeline),
                                 "a case of the sweep")
                        .program,
                    &PipelineNamed(each.pipeline), each.now()});
    while (triager.FinishOne(/*forced=*/true)) {
    }
  }
  triager.SaveHits();
  store.Refresh();
  std::vector<std::string> titles;
  for (const auto& [id, fault] : store.faults().faults())
    titles.push_back(fault.title);
  return titles;
}

}  // namespace xf
