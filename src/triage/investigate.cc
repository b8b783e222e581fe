#include "src/triage/investigate.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "src/base/text.h"
#include "src/program/python.h"
#include "src/program/text.h"
#include "src/triage/cause.h"
#include "src/triage/learn.h"
#include "src/triage/reduce.h"

namespace xf {
namespace {

// Experiments for a trigger: a base, and more for each statement.
constexpr int kExperiments = 10;
constexpr int kExperimentsPerStatement = 9;
// Each costs a whole timeout.
constexpr int kExperimentsOnHang = 6;
// In a longer program, an edit may set off a fault in a statement that is idle.
constexpr size_t kFewStatements = 5;

std::string Headline(const Fault& fault) {
  switch (fault.kind) {
    case Kind::kCrash:
      return "crash";
    case Kind::kHang:
      return "hang";
    case Kind::kError:
      return fault.signature.substr(0, fault.signature.find(' '));
    case Kind::kMutationTarget:
      return "a write lands on the result of .to()";
    case Kind::kBurnIn:
      return "the graph fixes " + fault.signature;
    case Kind::kAlias:
      return "wrong aliasing";
    default:
      return fmt::format("wrong {}", kKindName(fault.kind));
  }
}

// What the reducer could not take away, and the statements do not show.
std::string Circumstances(const Program& program) {
  std::vector<std::string> notes;
  const std::vector<std::string> names = VarNames(program);
  for (const Source& source : program.sources) {
    std::string note = source.dtype == DType::kFloat32
                           ? ""
                           : fmt::format(" {}", kDTypeName(source.dtype));
    if (source.sizes.empty()) note += " 0-dim";
    if (Count(source.sizes) == 0) note += " empty";
    if (!program.IsPlain(source)) note += source.base ? " shared" : " strided";
    if (source.dynamic) note += " dynamic";
    if (source.subclass) note += " subclass";
    if (!note.empty()) notes.push_back(names[source.var.id] + note);
  }
  if (std::ranges::any_of(program.statements, &Statement::no_grad))
    notes.emplace_back("under no_grad");
  if (std::ranges::any_of(program.statements, &Statement::submodule))
    notes.emplace_back("in a submodule");
  return notes.empty() ? "" : " (" + OneLine(Join(notes, ", "), 60) + ")";
}

class Investigator {
 public:
  Investigator(Checker& checker, const KnownFaults& known, Seconds deadline)
      : checker_(checker), known_(known), deadline_(deadline) {}

  std::optional<Investigation> Run(const Program& program,
                                   const Pipeline& pipeline) {
    fault_ = {.program = program,
              .device = checker_.device(),
              .pipeline = &pipeline,
              .hits = 1};
    if (!MoveToEarliest()) return std::nullopt;
    // The smaller program may show the fault at an earlier stage still.
    for (const Pipeline* reduced_on = nullptr; reduced_on != fault_.pipeline;) {
      reduced_on = fault_.pipeline;
      Minimise();
      if (!IsNative(*fault_.pipeline)) checker_.worker().Refresh();
      fault_.flaky = !MoveToEarliest();
      if (!fault_.flaky && MoveToRoot()) reduced_on = nullptr;
    }
    Result explained = checker_.CheckOne(
        fault_.program, *fault_.pipeline,
        fault_.kind == Kind::kHang ? Effort::kHasty : Effort::kExplain);
    Blame(explained);
    FindAffected();
    const int budget =
        kExperiments + (kExperimentsPerStatement *
                        static_cast<int>(fault_.program.statements.size()));
    fault_.triggers = {LearnTrigger(
        fault_.program, fault_.device,
        [&](const Program& p, const Evaluation& e, bool other_op) {
          return MeetsAnotherFault(p, e) ? Answer::kUnclear
                                         : Ask(p, e, other_op);
        },
        fault_.kind == Kind::kHang ? kExperimentsOnHang : budget, sightings_)};
    if (fault_.site == kLostWrite) {
      const FactSet facts = {"is=write", "seen-through-alias"};
      fault_.triggers.push_back(
          {.statements = {{.facts = facts, .needed = facts}}});
    }
    Name();
    return Investigation{std::move(fault_), std::move(explained.graph)};
  }

 private:
  bool Shows(const Verdict& verdict) const {
    return SameSymptom(fault_.kind, fault_.signature, verdict);
  }

  // Reduction keeps clear of reported faults until it can go no further. If the
  // few ops that are left then come down to one's trigger, this is most likely
  // that fault in another guise.
  void Minimise() {
    Program best = fault_.program;
    sightings_.clear();
    std::set<std::string> failed;
    bool blocked = false;
    bool wary = true;
    const auto persists = [&](const Program& program,
                              const Evaluation& evaluation) {
      const auto is_there = [&](const Statement& statement) {
        return std::ranges::count(best.statements, statement.op,
                                  &Statement::op) > 0;
      };
      if ((wary || !std::ranges::all_of(program.statements, is_there)) &&
          MeetsAnotherFault(program, evaluation)) {
        blocked = true;
        return false;
      }
      std::string text = FormatProgram(program);
      if (failed.contains(text) ||
          Ask(program, evaluation, false) != Answer::kPersists) {
        failed.insert(std::move(text));
        return false;
      }
      if (program.statements.size() != best.statements.size())
        sightings_.clear();
      sightings_.push_back(best = program);
      return true;
    };
    fault_.program = Reduce(best, fault_.device, persists);
    wary = false;
    if (blocked && best.statements.size() <= kFewStatements)
      fault_.program = Reduce(best, fault_.device, persists);
    fault_.minimal = Now() <= deadline_;
  }

  // An op often fails only because an earlier one gave it the wrong dtype or
  // shape. Then that is the fault.
  bool MoveToRoot() {
    if (fault_.kind != Kind::kError || fault_.program.statements.size() < 2)
      return false;
    Program before = fault_.program;
    std::vector<Var> operands;
    ForEachOperand(before.statements.back(), [&](Var var) {
      if (std::ranges::count(operands, var) == 0) operands.push_back(var);
    });
    before.statements.pop_back();
    before.outputs = std::move(operands);
    if (before.outputs.empty()) return false;
    const Kind kind = checker_.CheckOne(before, *fault_.pipeline).verdict.kind;
    if (kind != Kind::kDType && kind != Kind::kShape) return false;
    const Fault error = std::exchange(fault_, {.program = std::move(before),
                                               .device = fault_.device,
                                               .pipeline = fault_.pipeline,
                                               .hits = 1});
    if (MoveToEarliest()) return true;
    fault_ = error;
    return false;
  }

  // False if no pipeline of the lineage differs now.
  bool MoveToEarliest() {
    const Evaluation evaluation = Evaluate(fault_.program, fault_.device);
    if (!evaluation.valid()) return false;
    const Checked checked =
        checker_.Check(fault_.program, evaluation, Lineage(*fault_.pipeline));
    if (checked.invalid || !checked.results.back().verdict.differs())
      return false;
    // An ancestor that stops, where this one goes on, has a fault of its own.
    const bool stops = IsFailure(checked.results.back().verdict.kind);
    const auto earliest =
        std::ranges::find_if(checked.results, [&](const Result& result) {
          return result.verdict.differs() &&
                 (stops || !IsFailure(result.verdict.kind));
        });
    fault_.pipeline = earliest->pipeline;
    fault_.kind = earliest->verdict.kind;
    fault_.signature = earliest->verdict.signature;
    fault_.detail = earliest->verdict.detail;
    failed_stage_ = earliest->verdict.stage;
    // Triggers that the hit already has, and that did not explain it, are no
    // reason to turn a candidate down.
    for (const auto& obstacle : known_.Obstacles(
             Describe(fault_.program, evaluation), *fault_.pipeline)) {
      present_.insert(obstacle.fault);
    }
    return true;
  }

  bool MeetsAnotherFault(const Program& program,
                         const Evaluation& evaluation) const {
    if (IsToldBySignature(fault_.kind, fault_.signature)) return false;
    return std::ranges::any_of(
        known_.Obstacles(Describe(program, evaluation), *fault_.pipeline),
        [&](const KnownFaults::Obstacle& obstacle) {
          return obstacle.fault->signature == fault_.signature &&
                 !present_.contains(obstacle.fault);
        });
  }

  Answer Ask(const Program& program, const Evaluation& evaluation,
             bool check_site) {
    if (Now() > deadline_) return Answer::kUnclear;
    const Checked checked = checker_.Check(
        program, evaluation, {fault_.pipeline},
        fault_.kind == Kind::kHang ? Effort::kHasty : Effort::kNormal);
    if (checked.invalid) return Answer::kUnclear;
    const Verdict& verdict = checked.results[0].verdict;
    if (!Shows(verdict))
      return verdict.outcome == Outcome::kOk ? Answer::kCured
                                             : Answer::kUnclear;
    if (!check_site || fault_.site.empty() || IsFailure(fault_.kind))
      return Answer::kPersists;
    return SiteOf(checker_.CheckOne(program, *fault_.pipeline,
                                    Effort::kExplain)) == fault_.site
               ? Answer::kPersists
               : Answer::kUnclear;
  }

  // A write that misses an alias is the importer's fault, whichever converter
  // made it.
  std::string SiteOf(const Result& result) const {
    if (!result.departure || result.departure->converter.empty()) return "";
    const Departure& departure = *result.departure;
    // Only a wrong dtype or shape can be why a later node fails.
    if (IsFailure(fault_.kind) &&
        (departure.through_alias || departure.aspect == "value"))
      return "";
    // A result that went through `out=` would have that tensor's dtype.
    const std::vector<Statement>& statements = fault_.program.statements;
    if (statements.size() == 1 && statements[0].op->FindParam("out") >= 0 &&
        (departure.through_alias || departure.aspect == "dtype"))
      return std::string(kLostOut);
    return departure.through_alias
               ? std::string(kLostWrite)
               : departure.converter + " " + departure.aspect;
  }

  void Blame(const Result& explained) {
    fault_.site = SiteOf(explained);
    std::string within = failed_stage_;
    if (explained.departure && !IsFailure(fault_.kind)) {
      fault_.node =
          explained.departure->node + " (" + explained.departure->target + ")";
      within = explained.departure->stage;
    }
    fault_.stage = fault_.pipeline->stage;
    if (within == "tvm-import") fault_.stage = "TVM's importer";
    if (within == "tvm-compile") fault_.stage = "TVM's compiler";
    if (within == "tvm-run") fault_.stage = "TVM, between import and run";
    if (within == "run") fault_.stage += kWhenRun;
  }

  // Descendants inherit it; others may share the code at fault. PyTorch and TVM
  // share none, though a program may well fail in both.
  void FindAffected() {
    fault_.affected = {fault_.pipeline};
    Pipelines others = checker_.options().pipelines;
    std::erase_if(others, [&](const Pipeline* other) {
      const bool slow =
          other->use == Use::kOnRequest || fault_.kind == Kind::kHang;
      const bool foreign =
          (other->stage == "TVM") != (fault_.pipeline->stage == "TVM");
      return slow || foreign ||
             std::ranges::count(Lineage(*other), fault_.pipeline) > 0;
    });
    const Evaluation evaluation = Evaluate(fault_.program, fault_.device);
    for (const Result& result :
         checker_.Check(fault_.program, evaluation, others).results) {
      if (Shows(result.verdict)) fault_.affected.push_back(result.pipeline);
    }
  }

  void Name() {
    constexpr size_t kTitleCode = 90;
    fault_.versions = checker_.versions();
    fault_.title = fmt::format(
        "{}: {} for `{}`{}", fault_.pipeline->name, Headline(fault_),
        OneLine(PrintOneLine(fault_.program, fault_.device), kTitleCode),
        Circumstances(fault_.program));
    const std::string content = IsToldBySignature(fault_.kind, fault_.signature)
                                    ? fault_.signature
                                    : FormatProgram(fault_.program);
    fault_.id = fmt::format("{}-{}-{:08x}", fault_.pipeline->name,
                            kKindName(fault_.kind), StableHash(content) >> 32);
  }

  Checker& checker_;
  const KnownFaults& known_;
  Seconds deadline_;
  Fault fault_;
  std::string failed_stage_;
  // The forms that reduction went through once it had lost its last statement.
  std::vector<Program> sightings_;
  std::set<const Fault*> present_;
};

}  // namespace

std::optional<Investigation> Investigate(Checker& checker,
                                         const KnownFaults& known,
                                         const Program& program,
                                         const Pipeline& pipeline,
                                         Seconds deadline) {
  return Investigator(checker, known, deadline).Run(program, pipeline);
}

}  // namespace xf
