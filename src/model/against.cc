#include "src/model/against.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/errors.h"
#include "src/model/load.h"

namespace xf {
namespace {

// The file may use what only one of the builds has.
std::vector<Result> CheckOrSkip(Checker& build, const Path& file,
                                const Pipelines& pipelines) try {
  return CheckFile(build, file, pipelines);
} catch (const InputError& error) {
  return Checked{.invalid = error.what()}.WithEager(pipelines);
}

const Verdict& VerdictOn(const Pipeline* pipeline,
                         const std::vector<Result>& results) {
  return std::ranges::find(results, pipeline, &Result::pipeline)->verdict;
}

// A module that fails in eager is bad input, unless the baseline runs it.
std::vector<Result> Check(Checker& checker, Baseline& baseline,
                          const Path& file) try {
  return CheckFile(checker, file, checker.options().pipelines,
                   /*diagnose=*/true);
} catch (const InputError&) {
  if (!baseline.given() ||
      !CheckOrSkip(baseline.checker(), file, {&Eager()})[0].verdict.ok())
    throw;
  std::vector<Result> results = CheckOrSkip(checker, file, {&Eager()});
  for (const Pipeline* pipeline : checker.options().pipelines) {
    if (pipeline != &Eager())
      results.push_back({.pipeline = pipeline,
                         .verdict = Verdict::Skipped("it fails in eager")});
  }
  return results;
}

std::vector<BaselineResult> Compare(Checker& checker, Baseline& baseline,
                                    const Path& file,
                                    const std::vector<Result>& results) {
  std::vector<BaselineResult> all(results.size());
  if (!baseline.given()) return all;
  // Where eager fails, that is the one difference.
  const bool eager_fails =
      results[0].pipeline == &Eager() && !results[0].verdict.ok();
  Pipelines asked;
  for (size_t i = 0; i < (eager_fails ? 1 : results.size()); ++i) {
    const auto& [pipeline, verdict] =
        std::tie(results[i].pipeline, results[i].verdict);
    if (verdict.ok() && baseline.Runs(*pipeline)) {
      all[i].change = Change::kNone;
    } else if (verdict.differs() || baseline.Runs(*pipeline)) {
      asked.push_back(pipeline);
    }
  }
  if (asked.empty()) return all;
  const std::vector<Result> answers =
      CheckOrSkip(baseline.checker(), file, asked);
  for (size_t i = 0; i < results.size(); ++i) {
    const Pipeline* pipeline = results[i].pipeline;
    if (std::ranges::count(asked, pipeline) == 0) continue;
    const Verdict& now = results[i].verdict;
    const Verdict& before = VerdictOn(pipeline, answers);
    BaselineResult& against = all[i] = {ChangeBetween(before, now), before};
    if (!against.regression()) continue;
    // What an ancestor has proven needs no proof again.
    for (size_t j = 0; j < i && !against.confirmed; ++j) {
      against.confirmed = all[j].confirmed &&
                          Inherits(*pipeline, *results[j].pipeline) &&
                          IsAlike(results[j].verdict, now);
    }
    if (against.confirmed) continue;
    against = baseline.Confirm(checker, now, against, [&](Checker& build) {
      return VerdictOn(pipeline, CheckOrSkip(build, file, {pipeline}));
    });
  }
  return all;
}

}  // namespace

FileResults CheckAgainst(Checker& checker, Baseline& baseline,
                         const Path& file) {
  FileResults all{.results = Check(checker, baseline, file)};
  all.against = Compare(checker, baseline, file, all.results);
  Record& record = all.record;
  for (size_t i = 0; i < all.results.size(); ++i) {
    const Pipeline& pipeline = *all.results[i].pipeline;
    const Verdict& verdict = all.results[i].verdict;
    const BaselineResult& against = all.against[i];
    record.Count(pipeline.name, verdict);
    if (checker.options().named) record.required.insert(pipeline.name);
    if (against.unjudged())
      ++record.unjudged[against.WhyUnjudged(pipeline, verdict)];
    if (against.regression() || (verdict.differs() && !baseline.given())) {
      record.Count(Ending::kFinding);
      record.failures.push_back(fmt::format(
          "{} is '{}' on {}{}.", file.string(), verdict.Words(), pipeline.name,
          baseline.given() ? ", and was '" + against.before.Words() + "'"
                           : ""));
    } else if (verdict.differs()) {
      record.Count(against.known() ? Ending::kOld : Ending::kFinding);
    }
  }
  return all;
}

}  // namespace xf
