#include "src/triage/trigger.h"

#include <algorithm>

#include "src/base/text.h"

namespace xf {
namespace {

bool Holds(const Clause& clause, const FactSet& facts, Strictness strictness) {
  return std::ranges::includes(facts, strictness == Strictness::kAllFacts
                                          ? clause.facts
                                          : clause.needed);
}

// Extends `chosen`, which fits the first clauses, to all of them.
bool Search(const Trigger& trigger, const Facts& facts, Strictness strictness,
            std::vector<size_t>& chosen) {
  if (chosen.size() == trigger.statements.size()) return true;
  const Clause& clause = trigger.statements[chosen.size()];
  for (size_t i = chosen.empty() ? 0 : chosen.back() + 1;
       i < facts.statements.size(); ++i) {
    const StatementFacts& statement = facts.statements[i];
    const bool fits =
        (clause.ops.empty() ||
         std::ranges::count(clause.ops, statement.op->name) > 0) &&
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

}  // namespace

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

Trigger ExactTrigger(const Facts& facts) {
  Trigger trigger{.program = {.facts = facts.program}};
  for (size_t i = 0; i < facts.statements.size(); ++i) {
    Clause& clause = trigger.statements.emplace_back(
        Clause{.ops = {facts.statements[i].op->name},
               .facts = facts.statements[i].facts});
    for (size_t earlier = 0; earlier < i; ++earlier) {
      if (facts.Linked(earlier, i)) clause.links.push_back(earlier);
    }
  }
  return trigger;
}

std::string Summarise(const Trigger& trigger) {
  std::vector<std::string> parts;
  for (const Clause& clause : trigger.statements) {
    std::string part = clause.ops.empty() ? "any op" : Join(clause.ops, " or ");
    if (!clause.needed.empty()) part += " (" + Join(clause.needed, ", ") + ")";
    parts.push_back(part);
  }
  std::string text = parts.empty() ? "no statement" : Join(parts, ", then ");
  if (!trigger.program.needed.empty())
    text += "; in a module with " + Join(trigger.program.needed, ", ");
  return text;
}

}  // namespace xf
