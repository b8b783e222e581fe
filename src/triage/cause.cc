#include "src/triage/cause.h"

#include <algorithm>
#include <array>
#include <set>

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

// Whether it names an op other than the reducer's stand-in for any write.
bool NamesAnOp(const Trigger& trigger) {
  return std::ranges::any_of(trigger.statements, [](const Clause& clause) {
    return !clause.ops.empty() &&
           std::ranges::count(clause.ops, "add_.Scalar") == 0;
  });
}

// For grouping, a trigger sheds what is likely to be an accident of learning:
// commonplace conditions, and which write it is where something else is
// special.
Trigger Loosen(Trigger trigger) {
  // What the reducer could not take from the module is needed, tested or not.
  trigger.program.needed = trigger.program.facts;
  std::erase_if(trigger.program.needed, IsCommonplace);
  const auto special = [](const Clause& clause) {
    return std::ranges::any_of(clause.needed, [](const std::string& fact) {
      return !fact.starts_with("is=") && !IsCommonplace(fact) &&
             !IsAboutTheCall(fact);
    });
  };
  for (Clause& clause : trigger.statements) {
    if (!clause.ops.empty() || special(clause))
      std::erase_if(clause.needed, IsCommonplace);
    const auto stem = [](const std::string& op) {
      return op.substr(0, op.find('.'));
    };
    const bool several = std::ranges::any_of(
        clause.ops,
        [&](const std::string& op) { return stem(op) != stem(clause.ops[0]); });
    // Overloads of one op share their code.
    const std::vector<std::string> named = clause.ops;
    for (const Op& op : AllOps()) {
      if (std::ranges::count(named, op.Stem(), stem) > 0)
        clause.ops.push_back(op.name);
    }
    if (!several || !special(clause) ||
        std::ranges::count(clause.facts, "is=write") == 0)
      continue;
    clause.ops.clear();
    std::erase_if(clause.needed, IsAboutTheCall);
    clause.needed.emplace_back("is=write");
    std::ranges::sort(clause.needed);
  }
  return trigger;
}

// A minimal program keeps these only if its fault needs them.
bool HasOtherCircumstances(const Trigger& trigger, const Facts& facts) {
  return std::ranges::any_of(
      std::array{"no_grad", "submodule", "subclass", "dynamic"},
      [&](const char* circumstance) {
        const auto has = [&](const FactSet& set) {
          return std::ranges::binary_search(set, circumstance);
        };
        const bool in_hit =
            has(facts.program) ||
            std::ranges::any_of(facts.statements, has, &StatementFacts::facts);
        return in_hit && !has(trigger.program.facts) &&
               std::ranges::none_of(trigger.statements, has, &Clause::facts);
      });
}

// Since the program is minimal, a match means that losing the trigger cures it.
// Across symptoms, only a trigger that names its op is trusted to.
bool Explains(const Fault& fault, const Facts& facts, bool same_symptom) {
  return std::ranges::any_of(fault.triggers, [&](const Trigger& trigger) {
    return trigger.statements.size() + 1 >= facts.statements.size() &&
           !HasOtherCircumstances(trigger, facts) &&
           (same_symptom
                ? Match(Loosen(trigger), facts, Strictness::kNeededFacts)
                      .has_value()
                : NamesAnOp(trigger) && Match(trigger, facts));
  });
}

// Whether the fact says only that the call had one more option.
bool IsAboutAnOption(const std::string& fact) {
  return fact.starts_with("with") || fact.starts_with("spelled=") ||
         fact.starts_with("memory_format=") || fact.ends_with("=true") ||
         fact.ends_with("=false");
}

// "add" for the node "add__1 (add_.Tensor)".
std::string TargetOf(const Fault& fault) {
  const size_t start = fault.node.find('(') + 1;
  std::string target =
      fault.node.substr(start, fault.node.find_first_of(".)", start) - start);
  if (target.ends_with('_')) target.pop_back();
  return target;
}

// Many ops lower to one converter. Its faults are told apart by what they need
// of the tensors, whichever op passes them and under whatever name. One that
// needs nothing of them is a fault of an option, or else of its graph op.
bool MeetsConditions(const Fault& fault, const Fault& hit, const Facts& facts) {
  const auto condition = [](const std::string& fact) {
    return fact.substr(fact.find(':') + 1);
  };
  FactSet present;
  for (const StatementFacts& statement : facts.statements) {
    for (const std::string& fact : statement.facts)
      present.push_back(condition(fact));
  }
  const auto holds = [&](const std::string& fact) {
    return std::ranges::count(present, condition(fact)) > 0;
  };
  const auto meets = [&](const Trigger& trigger) {
    FactSet conditions;
    FactSet options;
    for (const Clause& clause : trigger.statements) {
      const bool same_op =
          std::ranges::any_of(facts.statements, [&](const StatementFacts& s) {
            return std::ranges::count(clause.ops, s.op->name) > 0;
          });
      for (const std::string& fact : clause.needed) {
        if (fact.starts_with("with=")) options.push_back(fact);
        const bool waived = IsAboutAnOption(fact) || fact.starts_with("is=") ||
                            IsCommonplace(fact) ||
                            (IsAboutTheCall(fact) && !same_op);
        if (!waived) conditions.push_back(fact);
      }
    }
    if (!std::ranges::all_of(conditions, holds)) return false;
    const auto telling = [](const std::string& fact) {
      return !IsAboutTheCall(fact) && !fact.ends_with(":not-float32");
    };
    if (std::ranges::any_of(conditions, telling)) return true;
    return options.empty() ? TargetOf(fault) == TargetOf(hit)
                           : std::ranges::all_of(options, holds);
  };
  return std::ranges::any_of(fault.triggers, meets);
}

// What sets a fault's triggers apart from any other: the conditions that they
// need, and the families of their ops other than the reducer's stand-ins.
std::set<std::string> Marks(const Fault& fault) {
  std::set<std::string> marks;
  for (const Trigger& trigger : fault.triggers) {
    for (const std::string& fact : trigger.program.facts) {
      if (!IsCommonplace(fact)) marks.insert(fact);
    }
    for (const Clause& clause : trigger.statements) {
      for (const std::string& name : clause.ops) {
        const Op* op = FindOp(name);
        if (op != nullptr && name != "add_.Scalar")
          marks.emplace(kFamilyName(op->family));
      }
      for (const std::string& fact : clause.needed) {
        const bool of_any_write = fact.starts_with("is=") ||
                                  Contains(fact, "alias") ||
                                  Contains(fact, ":written");
        if (!of_any_write && !IsCommonplace(fact))
          marks.insert(fact.substr(fact.find(':') + 1));
      }
    }
  }
  return marks;
}

bool Needs(const Fault& fault, std::string_view ending) {
  return !fault.triggers.empty() &&
         std::ranges::any_of(fault.triggers[0].statements,
                             [&](const Clause& clause) {
                               return std::ranges::any_of(
                                   clause.needed, [&](const std::string& fact) {
                                     return fact.ends_with(ending);
                                   });
                             });
}

// In process there are no fake tensors to carry strides from op to op, and one
// lost layout shows through any pair of a write and an op that depends on it.
bool LosesLayout(const Fault& fault) {
  const auto addresses_storage = [](const Statement& s) {
    return s.op->Has(kRestrides);
  };
  const auto has_strides = [](const Source& s) { return !s.strides.empty(); };
  return IsNative(*fault.pipeline) && fault.kind >= Kind::kError &&
         (Needs(fault, ":strided") ||
          std::ranges::any_of(fault.program.sources, has_strides) ||
          std::ranges::any_of(fault.program.statements, addresses_storage));
}

// Two errors with one signature are one fault unless they have nothing in
// common.
bool Resemble(const Fault& a, const Fault& b) {
  const std::set<std::string> ours = Marks(a);
  const std::set<std::string> theirs = Marks(b);
  return ours.empty() || theirs.empty() ||
         std::ranges::find_first_of(ours, theirs) != ours.end();
}

}  // namespace

bool SameSymptom(Kind kind, const std::string& signature,
                 const Verdict& verdict) {
  return verdict.differs() && Class(kind) == Class(verdict.kind) &&
         signature == verdict.signature;
}

bool IsToldBySignature(Kind kind, const std::string& signature) {
  return kind == Kind::kMutationTarget || kind == Kind::kBurnIn ||
         (kind == Kind::kError && Contains(signature, "translator.py:"));
}

void Absorb(Fault& fault, const Fault& other) {
  fault.hits += other.hits;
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

bool SameCause(const Fault& a, const Fault& b) {
  if (LosesLayout(a) && LosesLayout(b)) return true;
  // An error has a site if it follows from what that converter got wrong.
  const bool errors = a.kind == Kind::kError && b.kind == Kind::kError;
  if (!a.site.empty() && a.site == b.site &&
      (a.kind == Kind::kError || b.kind == Kind::kError))
    return true;
  if (a.site != b.site && !errors) return false;
  // A wrong graph gives a wrong value, shape or alias, or fails when it is run,
  // depending on what follows.
  const bool alike =
      a.signature == b.signature &&
      (a.kind == b.kind || std::max(a.kind, b.kind) <= Kind::kAlias);
  const bool fails_later = a.signature.empty() && a.kind <= Kind::kAlias &&
                           b.kind == Kind::kError &&
                           b.stage.ends_with(kWhenRun);
  const bool fail_alike = errors && a.stage == b.stage;
  if (!alike && !fails_later && !fail_alike) return false;
  if (alike && (IsToldBySignature(a.kind, a.signature) ||
                a.site == kLostWrite || a.site == kLostOut))
    return true;
  if (alike && a.kind == Kind::kError && Resemble(a, b)) return true;
  // Then the call is misread, whichever op it is a call of.
  if (fail_alike && Needs(a, "keywords") && Needs(b, "keywords")) return true;
  const bool related = (alike && a.pipeline->stage == b.pipeline->stage) ||
                       std::ranges::count(a.affected, b.pipeline) > 0 ||
                       std::ranges::count(b.affected, a.pipeline) > 0;
  const std::optional<Facts> of_a = related ? FactsOf(a) : std::nullopt;
  const std::optional<Facts> of_b = related ? FactsOf(b) : std::nullopt;
  if (!of_a || !of_b) return false;
  const auto covers = [&](const Fault& fault, const Fault& hit,
                          const Facts& facts) {
    return a.site.empty() || errors ? Explains(fault, facts, alike)
                                    : MeetsConditions(fault, hit, facts);
  };
  // A fault that needs less than a known one is a new and wider fault; between
  // two findings of one campaign, it is the same fault seen more clearly.
  return covers(a, b, *of_b) || (alike && !a.known && covers(b, a, *of_a));
}

}  // namespace xf
