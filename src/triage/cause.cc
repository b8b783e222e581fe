#include "src/triage/cause.h"

#include <algorithm>

#include "src/base/text.h"

namespace xf {
namespace {

// A wrong value shows as an output or as state, depending on what is returned.
Kind Class(Kind kind) { return kind == Kind::kState ? Kind::kValue : kind; }

std::optional<Facts> FactsOf(const Fault& fault) {
  const Evaluation evaluation = Evaluate(fault.program, fault.device);
  if (!evaluation.valid()) return std::nullopt;
  return Describe(fault.program, evaluation);
}

// Since the program is minimal, a match means that losing the trigger cures it.
bool Explains(const Fault& fault, const Facts& facts) {
  return std::ranges::any_of(fault.triggers, [&](const Trigger& trigger) {
    return trigger.statements.size() + 1 >= facts.statements.size() &&
           Match(trigger, facts, Strictness::kNeededFacts);
  });
}

// Many ops lower to one converter. Its faults are told apart by what they need
// of the tensors, whichever op passes them and under whatever name.
bool MeetsConditions(const Fault& fault, const Facts& facts) {
  const auto condition = [](const std::string& fact) {
    return fact.substr(fact.find(':') + 1);
  };
  FactSet present;
  for (const StatementFacts& statement : facts.statements) {
    for (const std::string& fact : statement.facts) present.push_back(condition(fact));
  }
  return std::ranges::any_of(fault.triggers, [&](const Trigger& trigger) {
    return std::ranges::all_of(trigger.statements, [&](const Clause& clause) {
      const bool same_op = std::ranges::any_of(facts.statements, [&](const StatementFacts& s) {
        return std::ranges::count(clause.ops, s.op->name) > 0;
      });
      return std::ranges::all_of(clause.needed, [&](const std::string& fact) {
        const bool of_call = fact.find_first_of("=<") != std::string::npos && !Contains(fact, ":");
        return (of_call && !same_op) || std::ranges::count(present, condition(fact)) > 0;
      });
    });
  });
}

}  // namespace

bool SameSymptom(Kind kind, const std::string& signature, const Verdict& verdict) {
  return verdict.differs() && Class(kind) == Class(verdict.kind) && signature == verdict.signature;
}

bool IsToldBySignature(Kind kind) {
  return kind == Kind::kError || kind == Kind::kMutationTarget || kind == Kind::kBurnIn;
}

bool SameCause(const Fault& a, const Fault& b) {
  if (a.signature != b.signature || a.site != b.site) return false;
  if (a.site.empty() && Class(a.kind) != Class(b.kind)) return false;
  if (IsToldBySignature(a.kind)) return true;
  const bool related = a.pipeline->stage == b.pipeline->stage ||
                       std::ranges::count(a.affected, b.pipeline) > 0 ||
                       std::ranges::count(b.affected, a.pipeline) > 0;
  const std::optional<Facts> of_a = related ? FactsOf(a) : std::nullopt;
  const std::optional<Facts> of_b = related ? FactsOf(b) : std::nullopt;
  if (!of_a || !of_b) return false;
  const auto covers = a.site.empty() ? Explains : MeetsConditions;
  return covers(a, *of_b) || covers(b, *of_a);
}

}  // namespace xf
