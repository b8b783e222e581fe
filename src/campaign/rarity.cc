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

}  // namespace

void Rarity::Record(const Facts& facts) {
  for (const StatementFacts& statement : facts.statements) {
    ++statements_;
    ++ops_[statement.op->index];
    for (const std::string& fact : statement.facts)
      ++forms_[FormOf(statement, fact)];
  }
}

double Rarity::Of(const Facts& facts) const {
  double total = 0;
  std::unordered_set<uint64_t> counted;
  for (const StatementFacts& statement : facts.statements) {
    double worth = 0;
    for (const std::string& fact : statement.facts) {
      const uint64_t form = FormOf(statement, fact);
      if (!counted.insert(form).second) continue;
      const auto found = forms_.find(form);
      const double met = found == forms_.end() ? 1 : found->second + 1;
      worth += (fact.starts_with("via=") ? tuning::kWorthOfAliasing : 1) / met;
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
