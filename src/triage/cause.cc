#include "src/triage/cause.h"

#include <algorithm>

namespace xf {
namespace {

// A wrong value shows as an output or as state, depending on what is returned.
Kind Class(Kind kind) { return kind == Kind::kState ? Kind::kValue : kind; }

std::optional<Facts> FactsOf(const Fault& fault) {
  const Evaluation evaluation = Evaluate(fault.program, fault.device);
  if (!evaluation.valid()) return std::nullopt;
  return Describe(fault.program, evaluation);
}

// Where several writes or views will do, the cause lies elsewhere than in the
// op.
Trigger Loosen(Trigger trigger) {
  for (Clause& clause : trigger.statements) {
    const auto kind =
        std::ranges::find_if(clause.facts, [](const std::string& fact) {
          return fact == "is=write" || fact == "is=view";
        });
    const auto stem = [](const std::string& op) {
      return op.substr(0, op.find('.'));
    };
    const bool several = std::ranges::any_of(
        clause.ops,
        [&](const std::string& op) { return stem(op) != stem(clause.ops[0]); });
    if (!several || kind == clause.facts.end()) continue;
    clause.ops.clear();
    std::erase_if(clause.needed, IsAboutTheCall);
    clause.needed.push_back(*kind);
    std::ranges::sort(clause.needed);
  }
  return trigger;
}

// Since the program is minimal, a match means that losing the trigger cures it.
bool Explains(const Fault& fault, const Facts& facts) {
  return std::ranges::any_of(fault.triggers, [&](const Trigger& trigger) {
    return trigger.statements.size() + 1 >= facts.statements.size() &&
           Match(Loosen(trigger), facts, Strictness::kNeededFacts);
  });
}

// Whether the fact says only that the call had one more option.
bool IsAboutAnOption(const std::string& fact) {
  return fact.starts_with("with") || fact.starts_with("spelled=") ||
         fact.starts_with("memory_format=") || fact.ends_with("=true") ||
         fact.ends_with("=false");
}

// Many ops lower to one converter. Its faults are told apart by what they need
// of the tensors, whichever op passes them and under whatever name.
bool MeetsConditions(const Fault& fault, const Facts& facts) {
  const auto condition = [](const std::string& fact) {
    return fact.substr(fact.find(':') + 1);
  };
  FactSet present;
  for (const StatementFacts& statement : facts.statements) {
    for (const std::string& fact : statement.facts)
      present.push_back(condition(fact));
  }
  const auto meets = [&](const Clause& clause) {
    const bool same_op =
        std::ranges::any_of(facts.statements, [&](const StatementFacts& s) {
          return std::ranges::count(clause.ops, s.op->name) > 0;
        });
    return std::ranges::all_of(clause.needed, [&](const std::string& fact) {
      return IsAboutAnOption(fact) || fact.starts_with("is=") ||
             (IsAboutTheCall(fact) && !same_op) ||
             std::ranges::count(present, condition(fact)) > 0;
    });
  };
  return std::ranges::any_of(fault.triggers, [&](const Trigger& trigger) {
    return std::ranges::all_of(trigger.statements, meets);
  });
}

}  // namespace

bool SameSymptom(Kind kind, const std::string& signature,
                 const Verdict& verdict) {
  return verdict.differs() && Class(kind) == Class(verdict.kind) &&
         signature == verdict.signature;
}

bool IsToldBySignature(Kind kind) {
  return kind == Kind::kError || kind == Kind::kMutationTarget ||
         kind == Kind::kBurnIn;
}

bool SameCause(const Fault& a, const Fault& b) {
  if (a.signature != b.signature || a.site != b.site) return false;
  if (a.site.empty() && Class(a.kind) != Class(b.kind)) return false;
  if (IsToldBySignature(a.kind) || a.site == kLostWrite) return true;
  const bool related = a.pipeline->stage == b.pipeline->stage ||
                       std::ranges::count(a.affected, b.pipeline) > 0 ||
                       std::ranges::count(b.affected, a.pipeline) > 0;
  const std::optional<Facts> of_a = related ? FactsOf(a) : std::nullopt;
  const std::optional<Facts> of_b = related ? FactsOf(b) : std::nullopt;
  if (!of_a || !of_b) return false;
  const auto covers = a.site.empty() ? Explains : MeetsConditions;
  // A fault that needs less than a known one is a new and wider fault; between
  // two findings of one campaign, it is the same fault seen more clearly.
  return covers(a, *of_b) || (!a.known && covers(b, *of_a));
}

}  // namespace xf
