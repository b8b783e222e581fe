#include "src/search/traced_lane.h"

#include <algorithm>
#include <ranges>

#include "src/base/errors.h"
#include "src/generate/case.h"
#include "src/program/text.h"
#include "src/search/splitter.h"
#include "src/search/support_cache.h"
#include "src/search/tuning.h"

namespace xf {

namespace {

// A known fault may have a regression's message, and must not be the reason to
// steer around that.
std::string AsRegression(const std::string& signature) {
  return "regression: " + signature;
}

// What may be learned from a verdict; empty if nothing. Only what the baseline
// refuses too is a lesson. A regression is avoided as an error is, and so only
// while it stands reported.
std::optional<Verdict> LessonOf(Verdict verdict,
                                const BaselineResult& against) {
  if (against.regression() && IsFailure(verdict.symptom())) {
    return Verdict{.outcome = Outcome::kDiffers,
                   .kind = Kind::kError,
                   .signature = AsRegression(verdict.signature)};
  }
  if (!verdict.refuses() || !against.before.refuses()) return verdict;
  std::erase_if(verdict.refused, [&](const std::string& reason) {
    return std::ranges::count(against.before.refused, reason) == 0;
  });
  if (verdict.refused.empty()) return std::nullopt;
  return verdict;
}

ProgramCounts& CountsOf(Tally& tally, const Candidate& program,
                        const Pipeline& pipeline) {
  return (program.number ? tally.sweep : tally.pipelines)[pipeline.name];
}

// Asks the baseline about one program's results, once for each that a pipeline
// has not merely inherited.
class BaselineAnswers {
 public:
  BaselineAnswers(Baseline& baseline, const Program& program,
                  const std::vector<Result>& results, Effort effort)
      : baseline_(baseline),
        program_(program),
        results_(results),
        effort_(effort) {}

  const BaselineResult& For(const Result& result) {
    if (const auto found = answers_.find(result.pipeline);
        found != answers_.end())
      return found->second;
    const Pipelines lineage = Lineage(*result.pipeline);
    const auto first = std::ranges::find_if(results_, [&](const Result& other) {
      return std::ranges::count(lineage, other.pipeline) > 0 &&
             ChangeBetween(other.verdict, result.verdict) == Change::kNone;
    });
    return answers_[result.pipeline] =
               &*first != &result
                   ? For(*first)
                   : baseline_.Compare(program_, *result.pipeline,
                                       result.verdict, effort_);
  }

 private:
  Baseline& baseline_;
  const Program& program_;
  const std::vector<Result>& results_;
  Effort effort_;
  std::map<const Pipeline*, BaselineResult> answers_;
};

}  // namespace

TracedLane::TracedLane(const CampaignOptions& options, Builds builds,
                       const KnownFaults& faults, const Pipelines& pipelines,
                       Stripe job, Random& random)
    : options_(options),
      checker_(builds.target),
      baseline_(builds.baseline),
      faults_(faults),
      random_(random),
      corpus_(options.folder / "corpus"),
      sweeper_(options, job, KeysForSweep(pipelines)),
      aim_(TakeAim(options, builds, pipelines)) {
  // Which lines a program reaches depends on the target's caches too.
  const Guidance guidance{
      options.guided && options.Has("guidance"),
      options.guided && !options.Repeats() && options.Has("breeding") ? &corpus_
                                                                      : nullptr,
      baseline_.given() ? tuning::kRetryFaultWithBaseline
                        : tuning::kRetryFault};
  for (const Pipeline* pipeline : pipelines) {
    states_.emplace(pipeline,
                    State{.source = ProgramSource(*pipeline, checker_.device(),
                                                  faults, guidance)});
  }
}

std::vector<Candidate> TracedLane::Replay(const Pipeline& leader) {
  corpus_.Refresh();
  const std::string target = Corpus::TargetOf(checker_.versions());
  const auto old =
      std::ranges::find_if(corpus_.entries(), [&](const auto& entry) {
        return entry.second.pipeline == &leader &&
               entry.second.target != target;
      });
  std::vector<Candidate> members;
  if (old == corpus_.entries().end()) return members;
  for (Program& program : Unpack(old->second.program)) {
    State& state = states_.at(&leader);
    if (auto member = state.source.Adopt(std::move(program), random_))
      (IsPackable(*member) ? members : state.waiting)
          .push_back(*std::move(member));
  }
  corpus_.Remove(std::string(old->first));
  return members;
}

std::vector<Candidate> TracedLane::Draw(const Pipeline& leader, size_t most) {
  State& state = states_.at(&leader);
  std::vector<Candidate> drawn;
  if (!state.waiting.empty()) {
    drawn.push_back(std::move(state.waiting.back()));
    state.waiting.pop_back();
    return drawn;
  }
  state.source.set_cautious(
      sweeper_.MayBePicky(leader) ||
      (sweeper_.IsUnderWay(leader) && state.source.RefusesManyOps()));
  drawn = sweeper_.Draw(leader, state.source);
  if (!drawn.empty()) return drawn;
  if (options_.guided && !options_.programs &&
      random_.Chance(tuning::kReplay)) {
    drawn = Replay(leader);
    if (!drawn.empty()) return drawn;
  }
  // A pack changes the graph's inputs and outputs, so some programs go alone.
  const size_t size = options_.plain || random_.Chance(tuning::kGoAlone)
                          ? 1
                          : std::min(most, state.pack_size.Next());
  while (drawn.size() < size) {
    Candidate candidate = state.source.Next(random_);
    if (IsPackable(candidate) && state.source.IsLikelyToPass(candidate)) {
      drawn.push_back(std::move(candidate));
    } else if (drawn.empty()) {
      drawn.push_back(std::move(candidate));
      break;
    } else {
      state.waiting.push_back(std::move(candidate));
      if (state.waiting.size() >= size) break;
    }
  }
  return drawn;
}

std::vector<Candidate> TracedLane::DrawAimed(const Pipeline& leader,
                                             size_t most) {
  State& state = states_.at(&leader);
  if (!state.waiting.empty()) return Draw(leader, most);
  const ProgramSource& source = state.source;
  const size_t size = options_.plain ? 1 : std::min(most, aim_.PackSize());
  std::vector<Candidate> drawn;
  for (size_t tries = 0; tries < 3 * size && drawn.size() < size; ++tries) {
    std::optional<Program> program = aim_.Next(random_);
    if (!program) break;
    std::optional<Candidate> candidate =
        MakeCandidate(*std::move(program), checker_.device());
    if (!candidate) continue;
    candidate->constructed = true;
    const bool admitted = source.Admits(*candidate);
    if (admitted && IsPackable(*candidate)) {
      drawn.push_back(*std::move(candidate));
    } else if (!admitted && source.Admits(*candidate, /*past_known=*/true)) {
      // A new fault may lie inside a known one's trigger.
      state.waiting.push_back(*std::move(candidate));
    } else if (drawn.empty() &&
               (admitted || random_.Chance(tuning::kAimedPastTriggers))) {
      return {*std::move(candidate)};
    }
  }
  return drawn.empty() ? Draw(leader, most) : drawn;
}

bool TracedLane::Takes(const Pipeline& pipeline, const Pipeline& leader,
                       std::span<const Candidate> programs) const {
  const State& state = states_.at(&pipeline);
  // Joining pays where it saves an export, and wastes little of a pack.
  const bool shares_root = Lineage(pipeline).front() == Lineage(leader).front();
  if (programs[0].constructed) {
    return shares_root && programs[0].number &&
           sweeper_.Wants(pipeline, programs) &&
           std::ranges::all_of(programs, [&](const Candidate& each) {
             return state.source.Admits(each);
           });
  }
  const size_t size = state.pack_size.Next();
  const bool pays =
      shares_root && (2 * programs.size() >= size || !IsPackable(programs[0]));
  // An importer's programs keep to the little that it takes.
  const bool narrower = states_.at(&leader).source.RefusesManyOps() &&
                        !state.source.RefusesManyOps();
  return (pays || pipeline.native) && !narrower &&
         programs.size() <= 2 * size &&
         std::ranges::all_of(programs, [&](const Candidate& each) {
           return state.source.Takes(each);
         });
}

void TracedLane::WatchHealth(const Pipeline& pipeline, bool ok) {
  int& streak = states_.at(&pipeline).streak;
  streak = ok ? 0 : streak + 1;
  if (streak < tuning::kSuspiciousStreak) return;
  checker_.RequireHealthy(pipeline);
  streak = 0;
}

void TracedLane::Record(const Candidate& program, const Pipeline& pipeline,
                        const Verdict& verdict, Round& round) {
  State& state = states_.at(&pipeline);
  const bool ok = verdict.ok();
  CountsOf(round.tally, program, pipeline).End(verdict);
  if (program.number) sweeper_.Record(pipeline, *program.number, verdict);
  // An importer may well refuse many cases in a row.
  if (program.constructed && verdict.refuses()) return;
  if (!program.constructed && IsPackable(program) &&
      state.source.IsLikelyToPass(program))
    state.pack_size.Record(ok);
  WatchHealth(pipeline, ok);
}

void TracedLane::Learn(const Candidate& program, const Result& result,
                       const BaselineResult& against, const Pipelines& route,
                       Round& round) {
  const std::optional<Verdict> lesson = LessonOf(result.verdict, against);
  if (!lesson || (!options_.Has("support") && !lesson->ok())) return;
  const bool stops = lesson->refuses() || lesson->kind == Kind::kError;
  for (auto& [pipeline, state] : states_) {
    if (pipeline == result.pipeline) {
      state.source.Learn(program.facts, *lesson);
    } else if (std::ranges::count(route, pipeline) == 0 &&
               (stops ? Inherits(*pipeline, *result.pipeline)
                      : lesson->ok() && program.number &&
                            AreSiblings(*pipeline, *result.pipeline))) {
      state.source.support().Record(program.facts, *lesson);
    } else {
      continue;
    }
    if (lesson->ok() || lesson->differs()) continue;
    const bool is_minimal =
        program.constructed && program.program.statements.size() == 1;
    if (is_minimal) {
      state.source.support().NoteTestOfOp(program.facts, *lesson);
      continue;
    }
    state.source.TestLessons(program, [&](const Candidate& minimal) {
      const Verdict verdict =
          checker_.CheckOne(minimal.program, *pipeline, round.effort).verdict;
      const BaselineResult before =
          baseline_.Compare(minimal.program, *pipeline, verdict, round.effort);
      if (IsFault(verdict, before))
        round.differences.push_back(
            {minimal.program, pipeline, verdict, before});
      // Lost support must not pass for a lesson.
      return before.regression() ? Verdict() : verdict;
    });
  }
}

void TracedLane::Expose(Program program, const Pipeline& pipeline,
                        Round& round) {
  const size_t outputs = program.outputs.size();
  ReturnEverything(program, checker_.device());
  if (program.outputs.size() == outputs) return;
  const Result result = checker_.CheckOne(program, pipeline, round.effort);
  round.costs[&pipeline] += result.cost;
  if (!result.verdict.differs()) return;
  round.differences.push_back(
      {program, &pipeline, result.verdict,
       baseline_.Compare(program, pipeline, result.verdict, round.effort)});
}

std::set<const Pipeline*> TracedLane::Bisect(
    std::span<const Candidate> programs, const Pipelines& route, Round& round) {
  // Each part of a pack that hangs may cost a whole timeout.
  if (round.hung && Now() + tuning::kGrace > checker_.options().deadline) {
    for (const Pipeline* pipeline : route)
      CountsOf(round.tally, programs[0], *pipeline).lost +=
          std::ssize(programs);
    return {};
  }
  const bool alone = programs.size() == 1;
  const Program program = alone ? programs[0].program : Pack(programs);
  const Evaluation evaluation =
      alone ? programs[0].evaluation : Evaluate(program, checker_.device());
  Checked checked =
      evaluation.valid()
          ? checker_.Check(program, evaluation, route,
                           round.hung ? Effort::kHasty : round.effort)
          : Checked{.invalid = evaluation.rejection->reason};
  const bool invalid = checked.invalid.has_value();
  const std::vector<Result> results = std::move(checked).WithEager(route);
  for (const Result& result : results)
    round.hung = round.hung || result.verdict.kind == Kind::kHang;
  if (!route.back()->native) {
    Pipelines passed;
    for (const Result& result : results) {
      if (result.verdict.ok()) passed.push_back(result.pipeline);
    }
    round.new_lines +=
        corpus_.Offer(program, *round.leader, checker_.versions(),
                      checker_.worker().TakeLines(), passed);
  }
  BaselineAnswers answers(baseline_, program, results, round.effort);
  if (alone && invalid) {
    ++round.tally.invalid;
    for (const Pipeline* pipeline : route)
      ++CountsOf(round.tally, programs[0], *pipeline).skipped;
    WatchHealth(*route.back(), false);
  }
  std::map<const Pipeline*, Verdict> unsettled;
  for (const Result& result : results) {
    if (invalid) {
      if (std::ranges::count(route, result.pipeline) > 0)
        unsettled[result.pipeline] = results[0].verdict;
      continue;
    }
    round.costs[result.pipeline] += result.cost;
    CountsOf(round.tally, programs[0], *result.pipeline).seconds +=
        result.cost.count();
    aim_.Learn(programs, result);
    const bool ok = result.verdict.outcome == Outcome::kOk;
    if (ok && result.mistyped) Expose(program, *result.pipeline, round);
    if (!ok) unsettled[result.pipeline] = result.verdict;
    if (!ok && !alone) continue;
    for (const Candidate& each : programs) {
      Record(each, *result.pipeline, result.verdict, round);
      Learn(each, result, answers.For(result), route, round);
    }
  }
  std::set<const Pipeline*> in_parts;
  if (!alone) {
    in_parts = SplitPack(programs, unsettled, checker_.device(),
                         [&](auto part, const Pipelines& failed) {
                           return Bisect(part, failed, round);
                         });
  }
  // What shows only in a pack is a difference of the pack as one program.
  Pipelines differing;
  Pipelines regressed;
  for (const Result& result : results) {
    // Where eager fails, that is the one difference.
    if (result.verdict.ok() ||
        (result.verdict.skipped() && (invalid || !alone)))
      continue;
    const bool shown_by_a_part =
        invalid ? !in_parts.empty() : in_parts.contains(result.pipeline);
    const BaselineResult against =
        shown_by_a_part ? BaselineResult() : answers.For(result);
    if (!IsFault(result.verdict, against)) continue;
    // A regression is not inherited from an old fault.
    const Pipelines& earlier =
        against.regression() || against.unjudged() ? regressed : differing;
    const bool inherited =
        std::ranges::find_first_of(earlier, Lineage(*result.pipeline)) !=
        earlier.end();
    differing.push_back(result.pipeline);
    if (against.regression() || against.unjudged())
      regressed.push_back(result.pipeline);
    if (!inherited && !shown_by_a_part)
      round.differences.push_back(
          {program, result.pipeline, result.verdict, against});
  }
  const auto failed = std::views::keys(unsettled);
  return {failed.begin(), failed.end()};
}

TracedLane::Round TracedLane::Check(std::span<const Candidate> programs,
                                    const Pipeline& leader,
                                    const Pipelines& route) {
  Round round{.leader = &leader,
              .effort = !options_.Has("screening") ||
                                random_.Chance(tuning::kUnscreened)
                            ? Effort::kNormal
                            : Effort::kScreen};
  // What triage has reached meanwhile is no merit of these programs.
  if (!route.back()->native) checker_.worker().TakeLines();
  for (const Candidate& each : programs) {
    round.tally +=
        each.number ? Tally{.cases = 1}
                    : Tally{.programs = 1,
                            .traced = 1,
                            .statements = std::ssize(each.program.statements),
                            .digest = StableHash(FormatProgram(each.program))};
  }
  for (const Pipeline* pipeline : route)
    CountsOf(round.tally, programs[0], *pipeline).sent = std::ssize(programs);
  Bisect(programs, route, round);
  std::ranges::stable_partition(round.differences, [](const Difference& each) {
    return each.against.regression();
  });
  return round;
}

void TracedLane::AvoidErrors() {
  std::set<std::string> errors;
  for (const auto& [id, fault] : faults_.faults()) {
    errors.insert(fault.signature);
    if (fault.IsRegression()) errors.insert(AsRegression(fault.signature));
  }
  for (auto& [pipeline, state] : states_)
    state.source.support().AvoidErrors(errors);
}

uint64_t TracedLane::KeyOf(const Pipeline& pipeline) {
  return baseline_.Runs(pipeline)
             ? KeyOfBuilds(pipeline, {&checker_, &baseline_.checker()})
             : KeyOfBuilds(pipeline, {&checker_});
}

std::map<const Pipeline*, uint64_t> TracedLane::KeysForSweep(
    const Pipelines& pipelines) {
  std::map<const Pipeline*, uint64_t> keys;
  for (const Pipeline* pipeline : pipelines) {
    if (options_.sweeps && !pipeline->native) keys[pipeline] = KeyOf(*pipeline);
  }
  return keys;
}

void TracedLane::LoadSupport() {
  for (auto& [pipeline, state] : states_) {
    if (!pipeline->native)
      state.source.support().Load(SupportFile(*pipeline, KeyOf(*pipeline)));
  }
}

void TracedLane::SaveSupport() {
  LoadSupport();
  try {
    for (auto& [pipeline, state] : states_) {
      if (!pipeline->native)
        state.source.support().Save(SupportFile(*pipeline, KeyOf(*pipeline)));
    }
  } catch (const HarnessError&) {
    return;  // A cache that cannot be written costs only learning again.
  }
}

}  // namespace xf
