#include "src/search/rarity.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "src/search/tuning.h"

namespace xf {
namespace {

// A write through a view is a form of the view, whichever op does the writing.
Form FormOf(const StatementFacts& statement, const Fact& fact) {
  return {fact.topic == Topic::kVia ? nullptr : statement.op, {fact}};
}

// Stages that never look at an op, such as saving, go wrong on kinds of state.
std::vector<Form> FormsOfState(const Facts& facts) {
  std::vector<Form> forms;
  for (const Fact& fact : facts.program) {
    for (const Fact& other : facts.program) {
      const bool of_state = other.subject == "state" ||
                            other.value.starts_with("shared-") ||
                            other.value == "nested-state";
      if (fact.topic == Topic::kHas && of_state)
        forms.push_back({.facts = {fact, other}, .of_module = true});
    }
  }
  return forms;
}

}  // namespace

void NoteTried(const Facts& facts, SupportModel& table) {
  for (const Form& form : FormsOfState(facts)) table.NoteTried(form);
  for (const StatementFacts& statement : facts.statements) {
    table.NoteTried({});
    table.NoteTried({statement.op});
    for (const Fact& fact : statement.facts)
      table.NoteTried(FormOf(statement, fact));
  }
}

double Rarity(const Facts& facts, const SupportModel& table) {
  const auto worth_of = [&](const Form& form) {
    return 1.0 / (table.Tried(form) + 1);
  };
  double total = 0;
  for (const Form& form : FormsOfState(facts))
    total += std::sqrt(tuning::kWorthOfState * worth_of(form));
  std::unordered_set<Form, Form::Hash> counted;
  for (const StatementFacts& statement : facts.statements) {
    double worth = 0;
    for (const Fact& fact : statement.facts) {
      const auto [form, is_new] = counted.insert(FormOf(statement, fact));
      if (is_new)
        worth += (fact.topic == Topic::kVia ? tuning::kWorthOfAliasing : 1) *
                 worth_of(*form);
    }
    // Without the root, ops with many operands would always win.
    total += std::sqrt(worth);
  }
  return total /
         static_cast<double>(std::max<size_t>(facts.statements.size(), 1));
}

double RarityBias(const Op& op, const SupportModel& table) {
  const double mean = table.Tried({}) / static_cast<double>(AllOps().size());
  return std::pow((mean + 1) / (table.Tried({&op}) + 1), tuning::kEvenness);
}

}  // namespace xf
