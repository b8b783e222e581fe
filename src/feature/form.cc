#include "src/feature/form.h"

#include <algorithm>

namespace xf {
namespace {

// Such a fact comes with every refusal, and avoiding it by mistake would shut
// out much of the language.
bool IsTooCommonToRefuse(const Fact& fact) {
  return fact.IsCommonplace() || fact.topic == Topic::kGroup ||
         fact == Fact::Flag("copies") || fact == Fact::Flag("aliases");
}

}  // namespace

size_t Form::Hash::operator()(const Form& form) const {
  const std::hash<std::string> of_text;
  size_t hash = form.op != nullptr ? form.op->index + 1 : 0;
  for (const Fact& fact : form.facts)
    hash = (hash * 31) + of_text(fact.value) + (7 * of_text(fact.subject));
  return hash;
}

std::vector<Form> FormsOf(const StatementFacts& statement) {
  // Such a marker is in blocks of all kinds, and is not what is refused.
  if (statement.op->ContinuesBlock()) return {};
  std::vector<Form> forms = {{statement.op}};
  FactSet call;
  for (const Fact& fact : statement.facts) {
    if (!IsTooCommonToRefuse(fact)) forms.push_back({nullptr, {fact}});
    forms.push_back({statement.op, {fact}});
    if (fact.topic == Topic::kWith || fact.topic == Topic::kSpelling)
      call.push_back(fact);
  }
  // The arguments that are given together choose the overload in the graph.
  if (call.size() > 1) forms.push_back({statement.op, std::move(call)});
  return forms;
}

std::vector<Form> FormsOf(const Facts& facts, bool with_foldable) {
  std::vector<Form> forms;
  forms.reserve(facts.program.size());
  for (const Fact& fact : facts.program)
    forms.push_back({.facts = {fact}, .of_module = true});
  for (const StatementFacts& statement : facts.statements) {
    if (with_foldable || !statement.foldable)
      std::ranges::move(FormsOf(statement), std::back_inserter(forms));
  }
  std::ranges::sort(forms);
  forms.erase(std::ranges::unique(forms).begin(), forms.end());
  return forms;
}

}  // namespace xf
