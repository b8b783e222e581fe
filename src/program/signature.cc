#include "src/program/signature.h"

#include <algorithm>

namespace xf {

Signature::Signature(const Program& program) : program_(program) {
  for (const Source& source : program.sources) {
    if (!source.IsState())
      inputs_[static_cast<size_t>(source.passing)].push_back(&source);
  }
}

bool Signature::Has(Passing passing) const {
  return !Inputs(passing).empty() ||
         (passing == Passing::kInDict && program_.Uses("store")) ||
         (passing == Passing::kInList && program_.Uses("append"));
}

size_t Signature::Position(Passing passing) const {
  const bool after_dict = passing == Passing::kInList && Has(Passing::kInDict);
  return Inputs(Passing::kPositional).size() + (after_dict ? 1 : 0);
}

std::string Signature::Key(const Source& input, const std::string& name) const {
  if (input.passing == Passing::kInDict) return "['" + name + "']";
  const std::vector<const Source*>& items = Inputs(Passing::kInList);
  return "[" +
         std::to_string(std::ranges::find(items, &input) - items.begin()) + "]";
}

}  // namespace xf
