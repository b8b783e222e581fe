#include "src/triage/identity.h"

#include <algorithm>

#include "src/oracle/oracle.h"
#include "src/program/text.h"
#include "src/triage/cause.h"

namespace xf {
namespace {

// A wrong value shows as an output or as state, depending on what is returned.
Kind Class(Kind kind) { return kind == Kind::kState ? Kind::kValue : kind; }

// Returns "add" for "add_.Tensor".
std::string StemOf(std::string_view target) {
  target = target.substr(0, target.find_first_of(".)"));
  if (target.ends_with('_')) target.remove_suffix(1);
  return std::string(target);
}

// Returns the facts of all statements, whichever tensor each is about.
FactSet Pooled(const Facts& facts) {
  FactSet pool = facts.program;
  for (const StatementFacts& statement : facts.statements)
    std::ranges::transform(statement.facts, std::back_inserter(pool),
                           &Fact::OfAnyTensor);
  Normalise(pool);
  return pool;
}

// Whether the minimal program of `hit` needs what a trigger of `fault` needs,
// and neither more nor less of its module.
bool Explains(const Comparable& fault, const Comparable& hit) {
  const Facts& facts = hit.facts();
  const auto matches = [&](const Trigger& trigger) {
    return trigger.statements.size() + 1 >= facts.statements.size() &&
           Match(trigger, facts, Strictness::kNeededFacts) &&
           std::ranges::all_of(trigger.program.facts, [&](const Fact& fact) {
             return !fact.IsCircumstance() || Has(facts.program, fact);
           });
  };
  if (std::ranges::none_of(fault->triggers, matches)) return false;
  FactSet own = Pooled(fault.facts());
  for (const Trigger& trigger : fault->triggers) {
    std::ranges::copy(trigger.program.facts, std::back_inserter(own));
    for (const Clause& clause : trigger.statements)
      std::ranges::copy(clause.facts, std::back_inserter(own));
  }
  return std::ranges::none_of(Pooled(facts), [&](const Fact& fact) {
    return fact.IsCircumstance() && std::ranges::count(own, fact) == 0;
  });
}

// Many ops reach one converter, so its faults are told apart by what they need
// of the tensors, whichever op passes them. One that needs nothing is its op's.
bool MeetsConditions(const Fault& fault, const Comparable& hit) {
  const FactSet present = Pooled(hit.facts());
  return std::ranges::any_of(fault.triggers, [&](const Trigger& trigger) {
    bool needs_any = false;
    for (const Clause& clause : trigger.statements) {
      for (const Fact& fact : clause.needed) {
        if (fact.IsCommonplace() || fact.topic <= Topic::kVia ||
            fact == Fact::Flag("copies"))
          continue;
        if (!Has(present, fact.OfAnyTensor())) return false;
        needs_any = true;
      }
    }
    return needs_any || OriginOf(fault).op == OriginOf(*hit).op;
  });
}

Verdict VerdictOf(const Fault& fault) {
  return {.kind = fault.kind, .signature = fault.signature};
}

bool IsProvenToBe(const Comparable& known, const Comparable& hit) {
  // One wrong edit has many symptoms, depending on what reads from it.
  if (known->step.evidence == Evidence::kPass &&
      known.evidence() == hit.evidence())
    return known->step.mistake == hit->step.mistake && Explains(known, hit);
  const bool related = known->pipeline->stage == hit->pipeline->stage ||
                       std::ranges::count(known->affected, hit->pipeline) > 0;
  if (!related || !HasShown(*known, VerdictOf(*hit)) ||
      !GoesWrongAt(*known, OriginOf(*hit)))
    return false;
  return Explains(known, hit) ||
         (!known->site.empty() && MeetsConditions(*known, hit));
}

bool SameCause(const Comparable& a, const Comparable& b) {
  if (a->known) return IsProvenToBe(a, b);
  if (b->known) return IsProvenToBe(b, a);
  if (a.evidence() == b.evidence())
    return TellsCause(*a) || Explains(a, b) || Explains(b, a);
  // Two pipelines may share the code at fault, where one of them names no step.
  return !(IsConclusive(a->step) && IsConclusive(b->step)) &&
         a->pipeline->sources == b->pipeline->sources &&
         HasShown(*a, VerdictOf(*b)) && Explains(a, b) && Explains(b, a);
}

void AddSymptoms(Fault& fault, const Fault& other) {
  constexpr size_t kMostSymptoms = 20;
  std::vector<Symptom> offered = {
      {other.id, other.kind, other.signature, other.title, other.cause}};
  offered.insert(offered.end(), other.symptoms.begin(), other.symptoms.end());
  for (Symptom& symptom : offered) {
    const auto repeats = [&](const auto& listed) {
      return listed.kind == symptom.kind && listed.cause == symptom.cause &&
             listed.signature == symptom.signature;
    };
    if (!repeats(fault) && std::ranges::none_of(fault.symptoms, repeats) &&
        fault.symptoms.size() < kMostSymptoms)
      fault.symptoms.push_back(std::move(symptom));
  }
}

}  // namespace

Origin OriginOf(const Result& result) {
  Origin origin{.function = FunctionOf(result.step)};
  const std::optional<Divergence>& first = result.divergence;
  const bool fails = IsFailure(result.verdict.symptom());
  if (!first || (fails && !MayCauseFailure(*first))) return origin;
  if (!fails) origin.op = StemOf(first->target);
  // A write that misses an alias is the importer's fault, whichever converter
  // made it.
  if (!first->converter.empty()) {
    origin.site = first->through_alias ? std::string(kLostWrite)
                                       : first->converter + " " + first->aspect;
  }
  return origin;
}

Origin OriginOf(const Fault& fault) {
  // A node is stored as "add__1 (add_.Tensor)".
  return {fault.site, StemOf(fault.node.substr(fault.node.find('(') + 1)),
          FunctionOf(fault.step)};
}

bool GoesWrongAt(const Fault& fault, const Origin& seen) {
  const Origin own = OriginOf(fault);
  if (!own.site.empty() || !seen.site.empty()) return own.site == seen.site;
  // An entry of an earlier release may have no step. The node that shows a
  // wrong edit of the graph is any that reads from it.
  return (own.function.empty() || own.function == seen.function) &&
         (fault.step.evidence == Evidence::kPass || own.op == seen.op);
}

bool SameSymptom(const Fault& fault, const Verdict& verdict) {
  return fault.kind != Kind::kNone &&
         Class(fault.kind) == Class(verdict.symptom()) &&
         fault.signature == verdict.signature;
}

bool HasShown(const Fault& fault, const Verdict& verdict) {
  return SameSymptom(fault, verdict) ||
         std::ranges::any_of(fault.symptoms, [&](const Symptom& symptom) {
           return Class(symptom.kind) == Class(verdict.symptom()) &&
                  symptom.signature == verdict.signature;
         });
}

bool FailsAsRecorded(const Fault& fault, const Result& result) {
  return SameSymptom(fault, result.verdict) &&
         (fault.site.empty() || IsFailure(fault.kind) ||
          OriginOf(result).site == fault.site);
}

Comparable::Comparable(const Fault& fault)
    : fault_(&fault), evidence_(EvidenceOf(fault)) {}

const std::string& Comparable::text() const {
  if (!text_) text_ = FormatProgram(fault_->program);
  return *text_;
}

const Facts& Comparable::facts() const {
  if (!facts_) {
    const Evaluation evaluation = Evaluate(fault_->program, fault_->device);
    facts_ =
        evaluation.valid() ? Describe(fault_->program, evaluation) : Facts();
  }
  return *facts_;
}

bool SameProgram(const Comparable& a, const Comparable& b) {
  return a->pipeline == b->pipeline && a->kind == b->kind &&
         a->device == b->device && a->signature == b->signature &&
         a->site == b->site && a.text() == b.text();
}

bool CanMerge(const Fault& fault, Change change) {
  if (change == Change::kRegression) return fault.IsRegression();
  return change < Change::kNone || fault.known || !fault.IsRegression();
}

bool IsDuplicate(const Comparable& a, const Comparable& b) {
  if (!CanMerge(*a, b->change())) return false;
  if (a->IsUnreduced() || b->IsUnreduced())
    return a->IsUnreduced() == b->IsUnreduced() && SameProgram(a, b);
  // Nothing is known of a difference that never came back but its symptom. For
  // a known fault that is no proof, unless it was accepted as such.
  if (a->triggers.empty() || b->triggers.empty()) {
    return a->pipeline == b->pipeline && a->kind == b->kind &&
           a->signature == b->signature && b->triggers.empty() &&
           (a->triggers.empty() || (!a->signature.empty() && !a->known));
  }
  // A known program that fails in another way is not the fault that it was.
  if ((a->known || b->known) &&
      a->changed_from.empty() != b->changed_from.empty())
    return false;
  return SameCause(a, b) ||
         (SameProgram(a, b) && (!a->known || GoesWrongAt(*a, OriginOf(*b))));
}

void Absorb(Fault& fault, const Fault& other) {
  fault.hits += other.hits;
  AddSymptoms(fault, other);
  // What sets the fault off on one pipeline may be harmless on another.
  const auto pin = [](Trigger& trigger, const Fault& owner) {
    if (trigger.pipelines.empty()) trigger.pipelines = owner.affected;
  };
  for (Trigger& trigger : fault.triggers) pin(trigger, fault);
  for (const Pipeline* pipeline : other.affected) {
    if (std::ranges::count(fault.affected, pipeline) == 0)
      fault.affected.push_back(pipeline);
  }
  for (Trigger trigger : other.triggers) {
    pin(trigger, other);
    if (std::ranges::any_of(fault.triggers, [&](const Trigger& ours) {
          return Covers(ours, trigger);
        }))
      continue;
    const auto united = std::ranges::find_if(
        fault.triggers, [&](Trigger& ours) { return Unite(ours, trigger); });
    if (united == fault.triggers.end())
      fault.triggers.push_back(std::move(trigger));
  }
  for (Trigger& trigger : fault.triggers) {
    if (std::ranges::is_permutation(trigger.pipelines, fault.affected))
      trigger.pipelines.clear();
  }
}

}  // namespace xf
