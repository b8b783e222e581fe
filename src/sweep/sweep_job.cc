#include "src/sweep/sweep_job.h"

#include <algorithm>

#include "src/base/random.h"
#include "src/base/text.h"
#include "src/program/text.h"
#include "src/search/tuning.h"

namespace xf {
namespace {

constexpr std::string_view kCompanion =
    "xf 1\n"
    "input x0 float32 [2] data=[1, 2] next=[3, 5]\n"
    "v0 = add.Tensor(x0, x0)\n"
    "return v0\n";

CheckerOptions ForScreening(CheckerOptions options, Shard job) {
  options.job = static_cast<int>(job.number);
  options.searching = true;
  options.named = true;
  return options;
}

}  // namespace

SweepJob::SweepJob(const SweepOptions& options, Suite& suite, Shard job,
                   Emit emit)
    : options_(options),
      suite_(suite),
      emit_(std::move(emit)),
      checker_(ForScreening(options.checker, job)),
      executor_({checker_, none_},
                MakeCandidate(ParseProgram(kCompanion, "a companion").program,
                              suite.device())),
      source_(suite, options.checker.pipelines, options.shard, job) {
  checker_.RequireAvailable();
  Pipelines left = options.checker.pipelines;
  for (const Pipeline* pipeline : left) checker_.RequireHealthy(*pipeline);
  const auto depth = [](const Pipeline* each) { return Lineage(*each).size(); };
  std::ranges::stable_sort(left, {}, depth);
  while (!left.empty()) {
    Pipelines route;
    for (const Pipeline* each = left.back(); each != nullptr;
         each = each->after) {
      if (std::erase(left, each) > 0) route.insert(route.begin(), each);
    }
    routes_.push_back({route, Support(*route.back())});
  }
}

Seconds SweepJob::Close() {
  for (const Pipeline* pipeline : options_.checker.pipelines)
    checker_.RequireHealthy(*pipeline);
  return CpuTime() + checker_.worker().TakeCpuTime();
}

const Case& SweepJob::CaseOf(const Candidate& candidate) const {
  return suite_.cases()[candidate.number.value()];
}

const Verdict* SweepJob::Earlier(const Candidate& candidate,
                                 const Pipeline& pipeline) const {
  const auto found = options_.earlier.cases.find(IdOf(CaseOf(candidate)));
  if (found == options_.earlier.cases.end()) return nullptr;
  const auto result = found->second.verdicts.find(pipeline.name);
  return result == found->second.verdicts.end() ? nullptr
                                                : &result->second.verdict;
}

void SweepJob::Step() {
  const auto is_wanted = [&](const Candidate& each) {
    return options_.ops.empty() ||
           std::ranges::find_first_of(each.program.statements, options_.ops, {},
                                      &Statement::op) !=
               each.program.statements.end();
  };
  for (auto route = routes_.begin(); route != routes_.end();) {
    std::optional<Candidate> next =
        source_.Next(*route->pipelines.back(), is_wanted);
    if (!next) {
      for (auto& [effort, packer] : route->packers) {
        while (packer.size() > 0) Check(*route, packer.Flush(), effort);
      }
      route = routes_.erase(route);
      continue;
    }
    const bool failed =
        std::ranges::any_of(route->pipelines, [&](const Pipeline* pipeline) {
          const Verdict* before = Earlier(*next, *pipeline);
          return before != nullptr && !before->ok();
        });
    const double risk = failed ? 1 : route->support.Risk(next->facts);
    const Effort effort =
        Random(StableHash(CaseOf(*next).text)).Chance(tuning::kExceptions)
            ? Effort::kNormal
            : Effort::kScreen;
    Check(*route, route->packers[effort].Add(*std::move(next), risk), effort);
    ++route;
  }
}

void SweepJob::Check(Route& route, std::vector<Candidate> cases,
                     Effort effort) {
  const Batch batch{std::move(cases), route.pipelines, effort};
  const Execution execution = executor_.Run(batch);
  for (const Execution::Answer& answer : execution.answers) {
    emit_(
        {CaseOf(*answer.program), {{answer.pipeline->name, Confirm(answer)}}});
    if (answer.pipeline == route.pipelines.back())
      route.support.Record(answer.program->facts, answer.verdict);
  }
  for (const auto& [difference, member] : execution.found) {
    const auto& [module, pipeline, seen, against] = difference;
    if (member != nullptr && pipeline != &Eager()) continue;
    const Verdict verdict = checker_.CheckOne(module, *pipeline).verdict;
    if (!verdict.differs()) continue;
    if (member != nullptr) {
      emit_({CaseOf(*member),
             {{pipeline->name,
               {.verdict = verdict, .program = FormatProgram(module)}}}});
      continue;
    }
    const Case& first = CaseOf(batch.programs[0]);
    emit_({{FormatProgram(module), std::string(kPacksTable), first.row,
            std::string(kKindName(verdict.kind)), first.tier},
           {{pipeline->name,
             {.verdict = verdict,
              .known = KnownAs(module, *pipeline, verdict)}}}});
  }
}

// A known difference is only labelled. Others, and what got worse, run again on
// the real route.
CaseVerdict SweepJob::Confirm(const Execution::Answer& answer) {
  const auto& [each, pipeline, seen, against] = answer;
  const Verdict* before = Earlier(*each, *pipeline);
  const bool is_worse =
      before != nullptr && ChangeBetween(*before, seen) == Change::kRegression;
  if (!is_worse && !seen.differs()) return {seen};
  if (std::string known =
          is_worse ? "" : KnownAs(each->program, *pipeline, seen);
      !known.empty())
    return {.verdict = seen, .known = std::move(known)};
  Program program = each->program;
  CaseVerdict confirmed{checker_.CheckOne(program, *pipeline).verdict};
  if (confirmed.verdict.outcome != seen.outcome && IsPackable(*each)) {
    program = executor_.ModuleOf({&each, 1});
    confirmed = {checker_.CheckOne(program, *pipeline).verdict};
    if (confirmed.verdict.outcome == seen.outcome)
      confirmed.program = FormatProgram(program);
  }
  if (confirmed.verdict.differs())
    confirmed.known = KnownAs(program, *pipeline, confirmed.verdict);
  return confirmed;
}

std::string SweepJob::KnownAs(const Program& program, const Pipeline& pipeline,
                              const Verdict& verdict) const {
  for (const auto& each : options_.known.SetOffBy(
           Describe(program, Evaluate(program, suite_.device())), pipeline)) {
    if (SameSymptom(*each.fault, verdict)) return each.fault->id;
  }
  return "";
}

}  // namespace xf
