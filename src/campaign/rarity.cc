#include "src/campaign/rarity.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "src/base/text.h"
#include "src/campaign/tuning.h"

namespace xf {
namespace {

// A write through a view is a form of the view, whichever op does the writing.
uint64_t FormOf(const StatementFacts& statement, const std::string& fact) {
  return StableHash(fact) +
         (fact.starts_with("via=") ? 0 : statement.op->index + 1);
}

// Stages that never look at an op, such as saving, go wrong on kinds of state.
std::vector<uint64_t> FormsOfModule(const Facts& facts) {
  std::vector<uint64_t> forms;
  for (const std::string& fact : facts.program) {
    for (const std::string& other : facts.program) {
      const bool of_state = other.starts_with("state:") ||
                            other.starts_with("shared-") ||
                            other == "nested-state";
      if (fact.starts_with("has=") && of_state)
        forms.push_back(StableHash(fact + other));
    }
  }
  return forms;
}

}  // namespace

void Rarity::Record(const Facts& facts) {
  for (const uint64_t form : FormsOfModule(facts)) ++forms_[form];
  for (const StatementFacts& statement : facts.statements) {
    ++statements_;
    ++ops_[statement.op->index];
    for (const std::string& fact : statement.facts)
      ++forms_[FormOf(statement, fact)];
  }
}

double Rarity::WorthOf(uint64_t form) const {
  const auto found = forms_.find(form);
  return found == forms_.end() ? 1 : 1.0 / (found->second + 1);
}

double Rarity::Of(const Facts& facts) const {
  double total = 0;
  for (const uint64_t form : FormsOfModule(facts))
    total += std::sqrt(tuning::kWorthOfState * WorthOf(form));
  std::unordered_set<uint64_t> counted;
  for (const StatementFacts& statement : facts.statements) {
    double worth = 0;
    for (const std::string& fact : statement.facts) {
      const uint64_t form = FormOf(statement, fact);
      if (!counted.insert(form).second) continue;

      worth += (fact.starts_with("via=") ? tuning::kWorthOfAliasing : 1) *
               WorthOf(form);
    }
    // Otherwise ops with many operands would always win.
    total += std::sqrt(worth);
  }
  return total /
         static_cast<double>(std::max<size_t>(facts.statements.size(), 1));
}

double Rarity::Bias(const Op& op) const {
  const double mean =
      static_cast<double>(statements_) / static_cast<double>(ops_.size());
  return std::pow((mean + 1) / (ops_[op.index] + 1), tuning::kEvenness);
}

}  // namespace xf
