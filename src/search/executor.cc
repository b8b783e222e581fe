#include "src/search/executor.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/generate/case.h"
#include "src/program/python.h"
#include "src/program/text.h"
#include "src/search/tuning.h"

namespace xf {
namespace {

// A verdict points to members by their outputs, or by their lines.
std::set<const Candidate*> Suspects(std::span<const Candidate* const> members,
                                    const Program& module,
                                    const Verdict& verdict, Device device) {
  std::vector<const Candidate*> of_output;
  std::vector<const Candidate*> of_statement;
  for (const Candidate* each : members) {
    of_output.insert(of_output.end(), each->program.outputs.size(), each);
    of_statement.insert(of_statement.end(), each->program.statements.size(),
                        each);
  }
  std::set<const Candidate*> suspects;
  for (const size_t output : verdict.outputs) {
    if (output < of_output.size()) suspects.insert(of_output[output]);
  }
  if (verdict.places.empty()) return suspects;
  const std::map<int, size_t> lines = StatementsByLine(module, device);
  for (const Place& place : verdict.places) {
    if (const auto found = lines.find(place.line); found != lines.end())
      suspects.insert(of_statement[found->second]);
  }
  return suspects;
}

std::vector<size_t> PartsOf(std::span<const Candidate* const> members) {
  std::vector<size_t> parts;
  for (const Candidate* each : members)
    parts.push_back(each->program.outputs.size());
  return parts;
}

}  // namespace

std::vector<Difference> Execution::Differences() const {
  std::vector<Difference> differences;
  std::ranges::transform(found, std::back_inserter(differences),
                         &Found::difference);
  std::ranges::stable_partition(differences, [](const Difference& each) {
    return each.against.regression();
  });
  return differences;
}

Tally TallyOf(const Batch& batch, const Execution& execution) {
  Tally tally{.invalid = execution.invalid};
  for (const Candidate& each : batch.programs) {
    tally += each.number
                 ? Tally{.cases = 1}
                 : Tally{.programs = 1,
                         .traced = 1,
                         .statements = std::ssize(each.program.statements),
                         .digest = StableHash(FormatProgram(each.program))};
  }
  PipelineCounts& counts = tally.cases > 0 ? tally.sweep : tally.pipelines;
  for (const Execution::Answer& answer : execution.answers)
    counts[answer.pipeline->name].End(answer.verdict);
  for (const Pipeline* pipeline :
       batch.programs.empty() ? Pipelines() : batch.route) {
    ProgramCounts& own = counts[pipeline->name];
    own.sent = std::ssize(batch.programs);
    own.lost = own.sent - own.ended();
    for (const Execution::Module& module : execution.modules) {
      for (const Result& result : module.results)
        own.seconds += result.pipeline == pipeline ? result.cost.count() : 0;
    }
  }
  return tally;
}

Execution Executor::Run(const Batch& batch) {
  execution_ = {};
  effort_ = batch.effort;
  std::vector<const Candidate*> members;
  for (const Candidate& each : batch.programs) members.push_back(&each);
  if (!members.empty()) Bisect(members, batch.route);
  for (const Execution::Answer& answer : execution_.answers) {
    int& streak = streaks_[answer.pipeline];
    streak = answer.verdict.ok() ? 0 : streak + 1;
    if (streak > 0 && streak % tuning::kPatience == 0)
      builds_.target.RequireHealthy(*answer.pipeline);
  }
  return std::move(execution_);
}

Program Executor::ModuleOf(Members members) const {
  if (members.size() > 1) return Pack(members);
  return companion_ && IsPackable(*members[0])
             ? Pack(std::array{members[0], &*companion_})
             : members[0]->program;
}

Executor::Failed Executor::Bisect(Members members, const Pipelines& route) {
  Checker& checker = builds_.target;
  // Each part of a pack that hangs may cost a whole timeout.
  if (effort_ == Effort::kHasty &&
      Now() + tuning::kGrace > checker.options().deadline)
    return {};
  Execution::Module module{.members = {members.begin(), members.end()},
                           .program = ModuleOf(members)};
  const Evaluation evaluation = Evaluate(module.program, checker.device());
  Checked checked =
      evaluation.valid()
          ? checker.Check(
                module.program, evaluation, route, effort_,
                members.size() > 1 ? PartsOf(members) : std::vector<size_t>())
          : Checked{.invalid = evaluation.rejection->reason};
  const bool is_invalid = checked.invalid.has_value();
  execution_.invalid += is_invalid && members.size() == 1 ? 1 : 0;
  module.lines = std::move(checked.lines);
  module.results = std::move(checked).WithEager(route);
  execution_.modules.push_back(module);
  Failed failed;
  Pipelines unsettled = route;
  std::vector<Result> told;
  for (const Result& result : module.results) {
    if (result.verdict.kind == Kind::kHang) {
      has_hung_ = true;
      effort_ = Effort::kHasty;
    }
    Expose(members, result);
    if (result.verdict.ok() || std::ranges::count(route, result.pipeline) == 0)
      continue;
    // What it inherits from a pipeline that failed on the whole is told there.
    const bool inherits = std::ranges::any_of(failed, [&](const auto& other) {
      return Inherits(*result.pipeline, *other.first) &&
             MayLeadTo(other.second.kind, result.verdict.kind);
    });
    if (inherits || std::ranges::all_of(result.parts, &Verdict::ok)) {
      failed[result.pipeline] =
          (is_invalid ? module.results[0] : result).verdict;
    } else {
      told.push_back(result);
      std::erase(unsettled, result.pipeline);
    }
  }
  std::erase_if(module.results, [&](const Result& result) {
    return std::ranges::count(told, result.pipeline, &Result::pipeline) > 0;
  });
  if (!unsettled.empty())
    Judge(
        module, unsettled,
        members.size() > 1 ? Split(members, module.program, failed) : Failed());
  if (!told.empty()) Settle(members, told);
  for (const Result& result : told) failed[result.pipeline] = result.verdict;
  return failed;
}

// Returns no results where the baseline cannot tell the members apart.
std::vector<Result> Executor::AskBaseline(Members members,
                                          const Pipelines& route) {
  if (!builds_.baseline.given()) return {};
  Checker& checker = builds_.baseline.checker();
  const Program pack = Pack(members);
  const Evaluation evaluation = Evaluate(pack, checker.device());
  if (!evaluation.valid()) return {};
  std::vector<Result> results =
      checker.Check(pack, evaluation, route, effort_, PartsOf(members)).results;
  std::erase_if(results, [](const Result& each) { return each.parts.empty(); });
  return results;
}

// A member's own verdict stands if it is no news. Otherwise it goes alone.
void Executor::Settle(Members members, const std::vector<Result>& results) {
  std::vector<const Candidate*> doubtful;
  for (size_t i = 0; i < members.size(); ++i) {
    if (std::ranges::any_of(
            results, [&](const Result& each) { return !each.parts[i].ok(); }))
      doubtful.push_back(members[i]);
  }
  Pipelines route;
  std::ranges::transform(results, std::back_inserter(route), &Result::pipeline);
  const std::vector<Result> earlier = AskBaseline(doubtful, route);
  // These members have passed, in the pack or alone.
  std::map<const Pipeline*, std::vector<const Candidate*>> sound;
  std::set<const Pipeline*> only_in_pack;
  for (size_t i = 0; i < members.size(); ++i) {
    Pipelines again;
    for (const Result& result : results) {
      const Verdict& verdict = result.parts[i];
      const auto old =
          std::ranges::find(earlier, result.pipeline, &Result::pipeline);
      if (verdict.ok()) sound[result.pipeline].push_back(members[i]);
      BaselineResult against;
      if (!verdict.ok() && old != earlier.end()) {
        against.before = old->parts[std::ranges::find(doubtful, members[i]) -
                                    doubtful.begin()];
        against.change = ChangeBetween(against.before, verdict);
      }
      if (!verdict.ok() && against.change != Change::kNone &&
          (verdict.differs() || builds_.baseline.given())) {
        again.push_back(result.pipeline);
        continue;
      }
      execution_.answers.push_back(
          {members[i], result.pipeline, verdict, against});
      if (verdict.differs())
        execution_.found.push_back(
            {{members[i]->program, result.pipeline, verdict, against},
             members[i]});
    }
    if (again.empty()) continue;
    const Failed alone = Bisect(members.subspan(i, 1), again);
    for (const Pipeline* pipeline : again) {
      if (alone.contains(pipeline)) continue;
      sound[pipeline].push_back(members[i]);
      only_in_pack.insert(pipeline);
    }
  }
  for (const Pipeline* pipeline : only_in_pack)
    Probe(Pack(sound[pipeline]), *pipeline);
}

// Suspects go alone. If one of them fails, the others stay together.
Executor::Failed Executor::Split(Members members, const Program& module,
                                 const Failed& failed) {
  // Pipelines with the same suspects go on sharing their stages.
  std::map<std::vector<bool>, Pipelines> routes;
  for (const auto& [pipeline, verdict] : failed) {
    const auto suspects =
        Suspects(members, module, verdict, builds_.target.device());
    std::vector<bool> is_suspect;
    for (const Candidate* each : members)
      is_suspect.push_back(suspects.contains(each));
    routes[is_suspect].push_back(pipeline);
  }
  Failed in_parts;
  for (const auto& [is_suspect, route] : routes) {
    std::vector<const Candidate*> others;
    Failed alone;
    for (size_t i = 0; i < members.size(); ++i) {
      if (is_suspect[i]) {
        alone.merge(Bisect(members.subspan(i, 1), route));
      } else {
        others.push_back(members[i]);
      }
    }
    // A hint that was wrong would be wrong again, for one member after another.
    if (!others.empty())
      in_parts.merge(alone.empty() && others.size() > 1
                         ? Halve(others, route)
                         : Bisect(others, route));
    in_parts.merge(alone);
  }
  return in_parts;
}

// If one half has passed, checking the other whole would tell nothing new.
Executor::Failed Executor::Halve(Members members, const Pipelines& route) {
  const Members rest = members.subspan(members.size() / 2);
  Failed failed = Bisect(members.first(members.size() / 2), route);
  failed.merge(failed.empty() && rest.size() > 1 ? Halve(rest, route)
                                                 : Bisect(rest, route));
  return failed;
}

// What shows in a pack and in none of its parts is a difference of the pack.
void Executor::Judge(const Execution::Module& module, const Pipelines& route,
                     const Failed& in_parts) {
  const bool alone = module.members.size() == 1;
  const bool fails_in_eager = module.results[0].pipeline != route[0];
  std::vector<Difference> shown;
  for (const Result& result : module.results) {
    const Verdict& verdict = result.verdict;
    Difference each{{}, result.pipeline, verdict};
    const bool is_news = fails_in_eager
                             ? result.pipeline == &Eager() && in_parts.empty()
                             : !verdict.ok() && (alone || !verdict.skipped());
    if (is_news) {
      const auto earlier =
          std::ranges::find_if(shown, [&](const Difference& other) {
            return Inherits(*result.pipeline, *other.pipeline) &&
                   MayLeadTo(other.verdict.kind, verdict.kind);
          });
      const bool inherits = earlier != shown.end();
      if (inherits &&
          ChangeBetween(earlier->verdict, verdict) == Change::kNone) {
        each.against = earlier->against;
      } else if (!in_parts.contains(result.pipeline)) {
        each.against = builds_.baseline.Compare(
            module.program, *result.pipeline, verdict, effort_);
      }
      // A regression is not inherited from an old fault.
      const bool is_own =
          !inherits || !IsFault(earlier->verdict, earlier->against) ||
          (CouldFailAGate(each.against) && !CouldFailAGate(earlier->against));
      if (is_own && IsFault(verdict, each.against) &&
          !in_parts.contains(result.pipeline)) {
        execution_.found.push_back(
            {{module.program, result.pipeline, verdict, each.against},
             alone ? module.members[0] : nullptr});
      }
      shown.push_back(each);
    }
    if ((!alone && !verdict.ok()) ||
        std::ranges::count(route, result.pipeline) == 0)
      continue;
    for (const Candidate* member : module.members)
      execution_.answers.push_back(
          {member, result.pipeline, verdict, each.against});
  }
}

// A node of the wrong type may show once every intermediate is returned.
void Executor::Expose(Members members, const Result& result) {
  if (result.mistyped.empty()) return;
  const Device device = builds_.target.device();
  const auto suspects =
      Suspects(members, {}, {.outputs = result.mistyped}, device);
  for (size_t i = 0; i < members.size(); ++i) {
    if (!suspects.contains(members[i]) ||
        !(result.parts.empty() ? result.verdict : result.parts[i]).ok())
      continue;
    Program program = members[i]->program;
    ReturnEverything(program, device);
    if (program.outputs != members[i]->program.outputs)
      Probe(program, *result.pipeline);
  }
}

// Checks a program that is none of the batch's own.
void Executor::Probe(const Program& program, const Pipeline& pipeline) {
  const Verdict verdict =
      builds_.target.CheckOne(program, pipeline, effort_).verdict;
  if (!verdict.differs()) return;
  execution_.found.push_back(
      {{program, &pipeline, verdict,
        builds_.baseline.Compare(program, pipeline, verdict, effort_)},
       nullptr});
}

}  // namespace xf
