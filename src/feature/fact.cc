#include "src/feature/fact.h"

#include <algorithm>
#include <set>

#include "src/base/names.h"
#include "src/base/text.h"

namespace xf {
namespace {

constexpr auto kLabel = NamesOf<Topic>("is", "spelled", "via", "with",
                                       "without", "has", "subclass", "returns");

}  // namespace

Fact Fact::Parse(std::string_view text) {
  const size_t at = text.find_first_of(":=<>!");
  if (at == std::string_view::npos) return Flag(text);
  const std::string before(text.substr(0, at));
  const std::string after(text.substr(at + 1));
  if (text[at] == ':') return {Topic::kTensor, after, before};
  if (const auto topic = kLabel.Find(before)) return {*topic, after};
  return {Topic::kArgument, text[at] + after, before};
}

std::string Fact::Text() const {
  if (topic < Topic::kTensor) return std::string(kLabel(topic)) + "=" + value;
  return subject + (topic == Topic::kTensor ? ":" : "") + value;
}

bool Fact::IsCommonplace() const {
  static const std::set<std::string_view> kValues = {
      "float32",       "any-float", "from-input", "from-statement",
      "has-size-1",    "rank>=2",   "returned",   "used-after",
      "reshapes",      "computes",  "no-inputs",  "returns-input",
      "returns-state", ">=0",       "!=0",        "=1",
      "!=1",           "=whole",    "=several",   "method",
      "function"};
  return kValues.contains(value);
}

bool Fact::IsCircumstance() const {
  static const std::set<std::string_view> kValues = {
      "no_grad",    "submodule",       "subclass",      "dynamic",
      "in-block",   "more-calls",      "caller-writes", "new-layout",
      "same-state", "named-dimension", "number-input",  "nested-state",
      "attribute",  "shared-state"};
  return kValues.contains(value) || value.starts_with("passed-");
}

void Normalise(FactSet& facts) {
  std::ranges::sort(facts);
  facts.erase(std::ranges::unique(facts).begin(), facts.end());
}

bool Has(const FactSet& facts, const Fact& fact) {
  return std::ranges::binary_search(facts, fact);
}

FactSet ParseFacts(std::string_view text) {
  FactSet facts;
  std::ranges::transform(Split(text, ' '), std::back_inserter(facts),
                         Fact::Parse);
  Normalise(facts);
  return facts;
}

std::string FormatFacts(const FactSet& facts) {
  std::vector<std::string> words;
  std::ranges::transform(facts, std::back_inserter(words), &Fact::Text);
  std::ranges::sort(words);
  return Join(words, " ");
}

}  // namespace xf
