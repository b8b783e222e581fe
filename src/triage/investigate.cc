#include "src/triage/investigate.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/program/edit.h"
#include "src/program/text.h"
#include "src/triage/cause.h"
#include "src/triage/reduce.h"
#include "src/triage/title.h"

namespace xf {
namespace {

// A difference is flaky once it has stayed away so many times in a row.
constexpr int kTriesToRepeat = 3;

// Programs that are equal in this way nearly always stop alike.
std::string WithoutData(Program program) {
  DropUnusedSources(program);
  Renumber(program);
  for (Source& source : program.sources) source.data = source.next = {0};
  return FormatProgram(program);
}

bool HasOnlyOpsOf(const Program& program, const Program& other) {
  return std::ranges::all_of(program.statements, [&](const Statement& each) {
    return std::ranges::count(other.statements, each.op, &Statement::op) > 0;
  });
}

}  // namespace

Investigation::Investigation(Builds builds, const Difference& difference)
    : builds_(builds),
      first_(difference),
      now_(difference),
      fault_{.device = builds.target.device(),
             .stage = difference.pipeline->stage,
             .hits = 1,
             .minimal = false} {
  Name();
}

void Investigation::Name() {
  const auto& [program, pipeline, verdict, against] = now_;
  fault_.program = program;
  fault_.pipeline = pipeline;
  fault_.affected = {pipeline};
  fault_.kind = verdict.symptom();
  fault_.signature = verdict.signature;
  fault_.detail = verdict.detail;
  fault_.versions = builds_.target.versions();
  fault_.baseline = Stored(builds_.baseline, against);
  fault_.title = TitleOf(fault_);
  fault_.cause = CauseOf(fault_);
  fault_.id =
      Hashed(fmt::format("{}-{}", pipeline->name, kKindName(fault_.kind)),
             FormatProgram(program));
}

void Investigation::Blame() {
  const Pipeline& pipeline = *now_.pipeline;
  Result result =
      builds_.target.Blame(now_.program, pipeline, now_.verdict.symptom());
  fault_.site = OriginOf(result).site;
  fault_.step = result.step;
  fault_.node.clear();
  std::string within = now_.verdict.stage;
  if (const auto& first = result.divergence;
      first && !IsFailure(now_.verdict.symptom())) {
    fault_.node = first->node + " (" + first->target + ")";
    within = first->stage;
  }
  fault_.stage = pipeline.substages.contains(within)
                     ? pipeline.substages.at(within)
                     : pipeline.stage;
  if (within == "run") fault_.stage += ", when its result is run";
  graph_ = std::move(result.graph);
  Name();
}

// Returns false if the pipeline no longer shows a fault.
bool Investigation::MoveToEarliest() {
  const Evaluation evaluation = Evaluate(now_.program, fault_.device);
  if (!evaluation.valid()) return false;
  const Checked checked =
      builds_.target.Check(now_.program, evaluation, Lineage(*now_.pipeline),
                           EffortFor(now_.verdict.kind));
  if (checked.invalid ||
      checked.results.back().verdict.outcome != now_.verdict.outcome)
    return false;
  const Verdict& last = checked.results.back().verdict;
  for (const Result& result : checked.results) {
    // An ancestor that stops, where this one goes on, has a fault of its own.
    // So has one on which the builds differ less than they do on this one.
    const Verdict& verdict = result.verdict;
    if (verdict.outcome != last.outcome ||
        !MayLeadTo(verdict.kind, last.kind) ||
        (IsFailure(verdict.kind) && !IsFailure(last.kind)))
      continue;
    const BaselineResult against =
        result.pipeline == now_.pipeline && IsAlike(verdict, now_.verdict)
            ? now_.against
            : builds_.baseline.Compare(now_.program, *result.pipeline, verdict);
    if (against.change < now_.against.change) continue;
    now_ = {now_.program, result.pipeline, verdict, against};
    return true;
  }
  return false;
}

bool Investigation::Confirm() {
  fault_.flaky = true;
  for (int i = 0; i < kTriesToRepeat && fault_.flaky; ++i)
    fault_.flaky = !MoveToEarliest();
  if (!fault_.flaky) Blame();
  first_ = now_;
  return !fault_.flaky;
}

void Investigation::ConfirmRegression() {
  auto& [program, pipeline, verdict, against] = now_;
  against = builds_.baseline.Confirm(builds_.target, verdict, against, program,
                                     *pipeline);
  fault_.flaky = fault_.flaky || against.flaky;
  first_ = now_;
  Name();
}

// Makes the program the present one if it still has the fault.
bool Investigation::Persists(const Program& program,
                             const Evaluation& evaluation) {
  const Pipeline& pipeline = *now_.pipeline;
  const std::string outline = WithoutData(program);
  if (passing_.contains(outline)) return false;
  const Checked checked = builds_.target.Check(program, evaluation, {&pipeline},
                                               EffortFor(fault_.kind, effort_));
  if (checked.invalid || !SameSymptom(fault_, checked.results[0].verdict)) {
    if (IsFailure(fault_.kind) && outline != WithoutData(now_.program))
      passing_.insert(outline);
    return false;
  }
  const Verdict& verdict = checked.results[0].verdict;
  // An importer words all its refusals alike, and some it has always made.
  for (const std::string& thing : verdict.refused) {
    if (std::ranges::count(now_.verdict.refused, thing) == 0 &&
        !now_.against.known())
      return false;
  }
  // Where the builds disagree, a candidate has to keep them apart. That also
  // frees a regression from an old fault that shares its program.
  if (now_.against.change > Change::kNone) {
    BaselineResult against =
        builds_.baseline.Compare(program, pipeline, verdict, effort_);
    if (against.change < now_.against.change) return false;
    now_.against = std::move(against);
  }
  now_.program = program;
  now_.verdict = verdict;
  return true;
}

// The wrong node's op may change with the program, but not whether there is
// one.
bool Investigation::KeepsOrigin() {
  if (!fault_.signature.empty()) return true;
  const Origin now =
      OriginOf(builds_.target.Blame(now_.program, *now_.pipeline, fault_.kind));
  const Origin first = OriginOf(fault_);
  return now.function == first.function && now.op.empty() == first.op.empty();
}

// Returns whether no candidate is left to try.
bool Investigation::Shrink(const KnownFaults& reported,
                           const std::function<bool()>& is_over) {
  const auto lookalikes = [&](const Facts& facts) {
    std::set<const Fault*> faults;
    for (const auto& [fault, statements] :
         reported.SetOffBy(facts, *now_.pipeline)) {
      if (CanMerge(*fault, now_.against.change) &&
          HasShown(*fault, now_.verdict))
        faults.insert(fault);
    }
    return faults;
  };
  if (failing_.empty())
    failing_ = {Describe(now_.program, Evaluate(now_.program, fault_.device))};
  // Making the candidates that are left would take long for a large pack.
  struct Stopped {};
  const auto keeps = [&](const Program& program, const Evaluation& evaluation) {
    if (is_over()) throw Stopped();
    if (!tried_.insert(FormatProgram(program)).second) return false;
    // Inside another fault's trigger, a candidate may fail for that one's
    // reason. A new op there, or any step into it, has to keep the origin.
    Facts facts = Describe(program, evaluation);
    const std::set<const Fault*> near = lookalikes(facts);
    const bool swaps_op = !HasOnlyOpsOf(program, now_.program);
    const bool enters =
        !std::ranges::includes(lookalikes(failing_.back()), near);
    if (enters && swaps_op) return false;
    const Difference before = now_;
    if (!Persists(program, evaluation)) return false;
    if (!near.empty() && (swaps_op || enters) && !KeepsOrigin()) {
      now_ = before;
      return false;
    }
    if (facts.statements.size() != failing_.back().statements.size())
      failing_.clear();
    failing_.push_back(std::move(facts));
    return true;
  };
  try {
    now_.program = xf::Reduce(now_.program, fault_.device, keeps);
    return true;
  } catch (const Stopped&) {
    Renumber(now_.program);
    return false;
  }
}

// An op often fails only because an earlier one gave it the wrong dtype or
// shape. Then that is the fault.
bool Investigation::MoveToRoot() {
  if (now_.verdict.kind != Kind::kError || now_.program.statements.size() < 2)
    return false;
  Program before = now_.program;
  std::set<Var> operands;
  ForEachOperand(before.statements.back(),
                 [&](Var var) { operands.insert(var); });
  if (operands.empty()) return false;
  before.statements.pop_back();
  before.outputs.assign(operands.begin(), operands.end());
  const Pipeline& pipeline = *now_.pipeline;
  const Verdict root = builds_.target.CheckOne(before, pipeline).verdict;
  if (root.kind != Kind::kDType && root.kind != Kind::kShape) return false;
  const BaselineResult against =
      builds_.baseline.Compare(before, pipeline, root);
  if (now_.against.regression() && !against.regression()) return false;
  now_ = {std::move(before), &pipeline, root, against};
  return true;
}

bool Investigation::Reduce(const KnownFaults& reported,
                           const std::function<bool()>& is_over) {
  while (!fault_.flaky && Shrink(reported, is_over)) {
    // The smaller program may show the fault at an earlier stage still.
    const Pipeline* reduced_on = now_.pipeline;
    builds_.target.Refresh();
    if (!MoveToEarliest()) {
      // The reduction may have slipped into what only a shortcut shows.
      fault_.flaky = std::exchange(effort_, Effort::kNormal) == Effort::kNormal;
      now_ = first_;
    } else if (now_.pipeline == reduced_on && !MoveToRoot()) {
      Conclude();
      return true;
    }
    tried_.clear();
    passing_.clear();
    failing_.clear();
    Blame();
  }
  return fault_.flaky;
}

void Investigation::Conclude() {
  failing_.push_back(
      Describe(now_.program, Evaluate(now_.program, fault_.device)));
  fault_.triggers = {TriggerOf(failing_)};
  fault_.minimal = true;
  Blame();
}

std::optional<OnBaseline> Stored(Baseline& baseline,
                                 const BaselineResult& result) {
  if (!result.known()) return std::nullopt;
  return OnBaseline{baseline.versions(), result.before.Words(),
                    result.regression()};
}

}  // namespace xf
