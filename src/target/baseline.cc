#include "src/target/baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/oracle/failure.h"

namespace xf {

std::string BaselineResult::WhyUnjudged(const Pipeline& pipeline,
                                        const Verdict& now) const {
  const std::string& detail = (now.skipped() ? now : before).detail;
  return fmt::format("{} cannot run it on {}: {}",
                     now.skipped() ? "this build" : "the baseline",
                     pipeline.name, Scrub(detail));
}

Baseline::Baseline(const Path& python, CheckerOptions of_target) {
  if (python.empty()) return;
  of_target.peer = std::exchange(of_target.python, python);
  checker_ = std::make_unique<Checker>(std::move(of_target));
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

std::string Baseline::SharedWith(Checker& target) {
  if (!given()) return "";
  std::map<std::string, bool> is_shared;
  if (std::ranges::all_of(target.options().pipelines, [&](const Pipeline* p) {
        return target.RunsInProcess(*p) && checker_->RunsInProcess(*p);
      })) {
    is_shared["torch"] = true;
  } else {
    const auto theirs = checker_->worker().Sources();
    for (const auto& [name, file] : target.worker().Sources()) {
      bool& shared =
          is_shared.try_emplace(name.substr(0, name.find_first_of("/.")), true)
              .first->second;
      std::error_code gone;
      shared =
          shared && (!theirs.contains(name) ||
                     std::filesystem::equivalent(file, theirs.at(name), gone));
    }
    std::erase_if(is_shared, [&](const auto& entry) {
      const auto next = theirs.lower_bound(entry.first);
      return next == theirs.end() || !next->first.starts_with(entry.first);
    });
  }
  // Both builds are meant to get the one file of a user's pipeline.
  for (const Pipeline* pipeline : target.options().pipelines) {
    if (!pipeline->file.empty()) is_shared.erase(pipeline->name);
  }
  std::vector<std::string> packages;
  for (const auto& [package, shared] : is_shared) {
    if (shared) packages.push_back(package);
  }
  if (packages.empty()) return "";
  return fmt::format(
      "The baseline imports the same files as the build under test for {}, so "
      "a change to them cannot show. PYTHONPATH applies to both interpreters.",
      Join(packages, ", "));
}

BaselineResult Baseline::Compare(const Program& program,
                                 const Pipeline& pipeline, const Verdict& now,
                                 Effort effort) {
  if (!given() || (!Runs(pipeline) && !now.differs())) return {};
  if (now.ok()) return {.change = Change::kNone};
  Verdict before =
      checker_->CheckOne(program, pipeline, EffortFor(now.kind, effort))
          .verdict;
  return {ChangeBetween(before, now), std::move(before)};
}

BaselineResult Baseline::Confirm(Checker& target, const Verdict& now,
                                 BaselineResult first,
                                 const std::function<Verdict(Checker&)>& run) {
  // A result that depends on stale memory differs between any two processes
  // that have run different programs. So both builds start afresh, and again
  // after each wrong value.
  const bool is_value = now.kind == Kind::kValue || now.kind == Kind::kState ||
                        now.kind == Kind::kGradient;
  const auto fails_on = [&](Checker& build) {
    build.Refresh();
    return [&, checker = &build] {
      const bool failed = IsAlike(run(*checker), now);
      if (failed && is_value) checker->Refresh();
      return failed;
    };
  };
  // Every run of a hang costs a whole timeout.
  const int fewest = now.kind == Kind::kHang ? 0 : false_alarms_ == 0 ? 3 : 15;
  const Trials trials = RunTrials(
      fails_on(target), fails_on(checker()), false_alarms_, [&](int runs) {
        return runs >= fewest && Now() > target.options().deadline;
      });
  first.confirmed = trials.differ;
  first.flaky = !trials.differ || trials.failures < trials.runs;
  if (!trials.differ) first.change = Change::kNone;
  if (trials.differ || trials.baseline_failures == 0) return first;
  ++false_alarms_;
  return {.change = Change::kNone, .before = now, .flaky = true};
}

BaselineResult Baseline::Confirm(Checker& target, const Verdict& now,
                                 BaselineResult first, const Program& program,
                                 const Pipeline& pipeline) {
  // The rounds may take shortcuts once these have given the real route's
  // verdicts on both builds.
  const auto run = [&](Checker& build, Effort effort) {
    return build.CheckOne(program, pipeline, EffortFor(now.kind, effort))
        .verdict;
  };
  const bool screens = target.options().searching && now.kind != Kind::kHang &&
                       IsAlike(run(target, Effort::kScreen), now) &&
                       IsAlike(run(checker(), Effort::kNormal), first.before) &&
                       IsAlike(run(checker(), Effort::kScreen), first.before);
  return Confirm(target, now, std::move(first), [&](Checker& build) {
    return run(build, screens ? Effort::kScreen : Effort::kNormal);
  });
}

}  // namespace xf
