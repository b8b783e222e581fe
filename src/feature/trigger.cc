#include "src/feature/trigger.h"

#include <algorithm>
#include <utility>

#include "src/base/text.h"

namespace xf {
namespace {

bool Holds(const Clause& clause, const FactSet& facts, Strictness strictness) {
  if (strictness == Strictness::kAllFacts)
    return std::ranges::includes(facts, clause.facts);
  // A commonplace fact says little beside an op, unless that is an assignment,
  // which does nothing but name a tensor.
  const bool op_tells =
      !clause.ops.empty() && !Has(clause.facts, {Topic::kGroup, "state"});
  return std::ranges::all_of(clause.needed, [&](const Fact& fact) {
    return (op_tells && fact.IsCommonplace()) || Has(facts, fact);
  });
}

bool Lists(const Clause& clause, const Op& op, Strictness strictness) {
  return clause.ops.empty() ||
         std::ranges::any_of(clause.ops, [&](std::string_view name) {
           return strictness == Strictness::kAllFacts
                      ? name == op.name
                      : name.substr(0, name.find('.')) == op.Stem();
         });
}

// Extends `chosen`, which fits the first clauses, to all of them.
bool Search(const Trigger& trigger, const Facts& facts, Strictness strictness,
            std::vector<size_t>& chosen) {
  if (chosen.size() == trigger.statements.size()) return true;
  const Clause& clause = trigger.statements[chosen.size()];
  for (size_t i = chosen.empty() ? 0 : chosen.back() + 1;
       i < facts.statements.size(); ++i) {
    const StatementFacts& statement = facts.statements[i];
    const bool fits = Lists(clause, *statement.op, strictness) &&
                      Holds(clause, statement.facts, strictness) &&
                      std::ranges::all_of(clause.links, [&](size_t link) {
                        return facts.Linked(chosen[link], i);
                      });
    if (!fits) continue;
    chosen.push_back(i);
    if (Search(trigger, facts, strictness, chosen)) return true;
    chosen.pop_back();
  }
  return false;
}

// What a clause needs, apart from what any plain statement has, and from its
// kind, which its ops may say instead.
FactSet Essence(const Clause& clause) {
  FactSet essence = clause.needed;
  std::erase_if(essence, [](const Fact& fact) {
    return fact.IsCommonplace() || fact.topic == Topic::kGroup;
  });
  return essence;
}

bool AreAlike(const Clause& a, const Clause& b) {
  return a.links == b.links && std::ranges::includes(a.facts, Essence(b)) &&
         std::ranges::includes(b.facts, Essence(a));
}

FactSet Common(const FactSet& a, const FactSet& b) {
  FactSet common;
  std::ranges::set_intersection(a, b, std::back_inserter(common));
  return common;
}

FactSet Either(const FactSet& a, const FactSet& b) {
  FactSet either;
  std::ranges::set_union(a, b, std::back_inserter(either));
  return either;
}

// Returns the clause's facts, with those that its ops imply.
FactSet FactsAndKind(const Clause& clause) {
  const bool computes =
      !clause.ops.empty() &&
      std::ranges::all_of(clause.ops, [](const std::string& name) {
        const Op* op = FindOp(name);
        return op != nullptr && op->math != Math::kMoves;
      });
  return computes ? Either(clause.facts, {Fact::Flag("computes")})
                  : clause.facts;
}

bool CoversClause(const Clause& wide, const Clause& narrow) {
  const auto listed = [&](const std::string& op) {
    return std::ranges::count(wide.ops, op) > 0;
  };
  return wide.links == narrow.links &&
         std::ranges::includes(FactsAndKind(narrow), wide.facts) &&
         (wide.ops.empty() ||
          (!narrow.ops.empty() && std::ranges::all_of(narrow.ops, listed)));
}

void UniteClause(Clause& clause, const Clause& other) {
  constexpr size_t kOpsToWiden = 6;
  const FactSet common = Common(FactsAndKind(clause), FactsAndKind(other));
  const bool any_op = clause.ops.empty() || other.ops.empty();
  for (const std::string& op : other.ops) {
    if (std::ranges::count(clause.ops, op) == 0) clause.ops.push_back(op);
  }
  clause.facts = Common(clause.facts, other.facts);
  clause.needed = Common(Either(clause.needed, other.needed), clause.facts);
  // If many ops have needed the very same thing, that thing is the trigger.
  const bool many =
      clause.ops.size() >= kOpsToWiden &&
      !std::ranges::all_of(Essence(clause), &Fact::IsAboutTheCall);
  if (!any_op && !many) return;
  clause.facts = common;
  clause.ops.clear();
}

}  // namespace

bool Covers(const Trigger& wide, const Trigger& narrow) {
  const auto listed = [&](const Pipeline* pipeline) {
    return std::ranges::count(wide.pipelines, pipeline) > 0;
  };
  return std::ranges::all_of(narrow.pipelines, listed) &&
         CoversClause(wide.program, narrow.program) &&
         std::ranges::equal(wide.statements, narrow.statements, CoversClause);
}

bool Unite(Trigger& trigger, const Trigger& other) {
  if (!std::ranges::is_permutation(trigger.pipelines, other.pipelines) ||
      !AreAlike(trigger.program, other.program) ||
      !std::ranges::equal(trigger.statements, other.statements, AreAlike))
    return false;
  Trigger united = trigger;
  UniteClause(united.program, other.program);
  for (size_t i = 0; i < other.statements.size(); ++i) {
    Clause& clause = united.statements[i];
    UniteClause(clause, other.statements[i]);
    // A clause for any op keeps all that it needed, its kind included.
    for (const Clause* wide :
         {&std::as_const(trigger).statements[i], &other.statements[i]}) {
      if (wide->ops.empty() &&
          !std::ranges::includes(clause.facts, wide->needed))
        return false;
    }
  }
  trigger = std::move(united);
  return true;
}

std::optional<std::vector<size_t>> Match(const Trigger& trigger,
                                         const Facts& facts,
                                         Strictness strictness) {
  std::vector<size_t> chosen;
  if (!Holds(trigger.program, facts.program, strictness) ||
      !Search(trigger, facts, strictness, chosen)) {
    return std::nullopt;
  }
  return chosen;
}

Trigger TriggerOf(std::span<const Facts> failing) {
  const Facts& minimal = failing.back();
  Trigger trigger{.program = {.facts = minimal.program}};
  for (const Facts& form : failing)
    trigger.program.facts = Common(trigger.program.facts, form.program);
  // The statements' own facts have their operands' dtypes and ranks.
  std::erase_if(trigger.program.facts, [](const Fact& fact) {
    return fact.IsCommonplace() ||
           (fact.topic == Topic::kTensor && fact.value != "strided");
  });
  trigger.program.needed = trigger.program.facts;
  for (size_t i = 0; i < minimal.statements.size(); ++i) {
    Clause clause{.facts = minimal.statements[i].facts};
    for (const Facts& form : failing) {
      clause.facts = Common(clause.facts, form.statements[i].facts);
      if (const Op& op = *form.statements[i].op;
          std::ranges::count(clause.ops, op.name) == 0)
        clause.ops.push_back(op.name);
    }
    // An earlier clause has the op that a write goes through.
    std::erase_if(clause.facts, [](const Fact& fact) {
      return fact.IsCommonplace() || fact.topic == Topic::kVia;
    });
    // If the reducer's plain op fails as well, then any of its kind may, given
    // the other statement or the special tensor that the fault is about.
    if (clause.ops.size() > 1 &&
        ((i > 0 && !trigger.statements[0].ops.empty()) ||
         std::ranges::count(clause.facts, Topic::kTensor, &Fact::topic) > 0))
      clause.ops.clear();
    clause.needed = clause.facts;
    for (size_t earlier = 0; earlier < i; ++earlier) {
      if (minimal.Linked(earlier, i)) clause.links.push_back(earlier);
    }
    trigger.statements.push_back(std::move(clause));
  }
  return trigger;
}

}  // namespace xf
