#include "src/check/baseline.h"

#include <algorithm>

#include "src/base/errors.h"
#include "src/check/load.h"

namespace xf {
namespace {

// A hang would cost a whole timeout on each side.
Effort EffortFor(const Verdict& verdict) {
  return verdict.kind == Kind::kHang ? Effort::kHasty : Effort::kNormal;
}

}  // namespace

Baseline::Baseline(const Path& python, CheckerOptions of_target) {
  if (python.empty()) return;
  of_target.python = python;
  of_target.native_in_worker = true;
  of_target.diagnose = false;
  checker_.emplace(std::move(of_target));
}

void Baseline::RequireHealthy(const Pipelines& pipelines) {
  if (!given()) return;
  checker_->RequireAvailable();
  bool any = false;
  for (const Pipeline* pipeline : pipelines) {
    if (!Runs(*pipeline)) continue;
    checker_->RequireHealthy(*pipeline);
    any = true;
  }
  if (!any && !pipelines.empty()) {
    throw HarnessError("the baseline can run none of the pipelines: " +
                       checker_->Unavailable(*pipelines[0]));
  }
}

BaselineResult Baseline::Compare(const Program& program,
                                 const Pipeline& pipeline, const Verdict& now) {
  if (!Runs(pipeline)) return {};
  if (now.symptom() == Kind::kNone) return {.change = Change::kNone};
  Verdict before =
      checker_->CheckOne(program, pipeline, EffortFor(now)).verdict;
  return {ChangeBetween(before, now), std::move(before)};
}

BaselineResult Baseline::CompareAfresh(Checker& target, const Program& program,
                                       const Pipeline& pipeline) {
  target.Refresh();
  checker().Refresh();
  return Compare(program, pipeline, target.CheckOne(program, pipeline).verdict);
}

std::vector<BaselineResult> Baseline::Compare(
    const Path& file, const std::vector<Result>& results) {
  std::vector<BaselineResult> comparisons(results.size());
  Pipelines asked;
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].verdict.symptom() == Kind::kNone) {
      if (given()) comparisons[i].change = Change::kNone;
    } else if (Runs(*results[i].pipeline)) {
      asked.push_back(results[i].pipeline);
    }
  }
  if (asked.empty()) return comparisons;
  std::vector<Result> answers;
  try {
    answers = CheckFile(*checker_, file, asked);
  } catch (const InputError& error) {
    // The file may use what only the newer build has.
    for (const Pipeline* pipeline : asked)
      answers.push_back(
          {.pipeline = pipeline, .verdict = Verdict::Skipped(error.what())});
  }
  for (const Result& answer : answers) {
    const auto now =
        std::ranges::find(results, answer.pipeline, &Result::pipeline);
    comparisons[now - results.begin()] = {
        ChangeBetween(answer.verdict, now->verdict), answer.verdict};
  }
  return comparisons;
}

}  // namespace xf
