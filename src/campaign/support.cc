#include "src/campaign/support.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "src/base/text.h"

namespace xf {
namespace {

constexpr std::string_view kHeader = "exportfuzz support 1";
constexpr std::string_view kErrorMark = "error: ";
constexpr double kTellingShare = 0.6;

void AddForms(const StatementFacts& statement,
              std::vector<std::string>& forms) {
  forms.push_back(statement.op->name);
  for (const std::string& fact : statement.facts) {
    forms.push_back("* " + fact);
    forms.push_back(statement.op->name + " " + fact);
  }
}

std::vector<std::string> FormsOf(const Facts& facts) {
  std::vector<std::string> forms;
  for (const std::string& fact : facts.program)
    forms.push_back("module " + fact);
  for (const StatementFacts& statement : facts.statements)
    AddForms(statement, forms);
  std::ranges::sort(forms);
  forms.erase(std::ranges::unique(forms).begin(), forms.end());
  return forms;
}

// The statements whose op the refusal names, if it names exactly one op.
Facts NamedBy(const std::string& reason, const Facts& facts) {
  const std::string stem = reason.substr(0, reason.find('.'));
  Facts named;
  for (const StatementFacts& statement : facts.statements) {
    if (statement.op->Stem() != stem) continue;
    if (!named.statements.empty() && named.statements[0].op != statement.op)
      return {};
    named.statements.push_back(statement);
  }
  return named;
}

int Integer(const std::string& text) {
  int value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace

// One sighting is never enough.
bool Support::Evidence::Explains(int count) const {
  return count >= kTellingShare * (seen + 1);
}

bool Support::IsActive(const std::string& reason) const {
  return !reason.starts_with(kErrorMark) ||
         errors_.contains(reason.substr(kErrorMark.size()));
}

void Support::Record(const Facts& facts, const Verdict& verdict) {
  std::vector<std::string> reasons = verdict.refused;
  if (verdict.kind == Kind::kError)
    reasons = {std::string(kErrorMark) + verdict.signature};
  if (verdict.outcome == Outcome::kSkipped)
    reasons = {verdict.detail.substr(0, verdict.detail.find(':'))};
  const std::vector<std::string> forms = FormsOf(facts);
  // A program that stopped says nothing for or against its bystanders.
  std::map<std::string, std::vector<std::string>> charges;
  for (const std::string& reason : reasons) {
    std::vector<std::string> suspects;
    std::ranges::copy_if(
        forms, std::back_inserter(suspects), [&](const std::string& form) {
          const auto found = forms_.find(form);
          return found != forms_.end() &&
                 found->second.stopped.contains(reason) &&
                 found->second.Explains(found->second.stopped.at(reason));
        });
    if (suspects.empty()) {
      const Facts named = NamedBy(reason, facts);
      suspects = named.statements.empty() ? forms : FormsOf(named);
      if (!named.statements.empty())
        std::erase_if(suspects, [](const std::string& form) {
          return form.starts_with('*');
        });
    }
    for (const std::string& form : suspects) charges[form].push_back(reason);
  }
  for (const std::string& form : forms) {
    const auto charged = charges.find(form);
    if (!reasons.empty() && charged == charges.end()) continue;
    Evidence& evidence = forms_[form];
    ++evidence.seen;
    if (reasons.empty()) {
      ++evidence.accepted;
      // Coincidences would pile up without end.
      std::erase_if(evidence.stopped, [&](const auto& entry) {
        return entry.second * 8 < evidence.accepted;
      });
      continue;
    }
    for (const std::string& reason : charged->second)
      ++evidence.stopped[reason];
  }
}

int Support::Against(const std::string& form) const {
  const auto found = forms_.find(form);
  if (found == forms_.end()) return 0;
  int most = 0;
  for (const auto& [reason, count] : found->second.stopped) {
    if (found->second.Explains(count) && IsActive(reason))
      most = std::max(most, count);
  }
  return most;
}

int Support::Objection(const StatementFacts& statement) const {
  std::vector<std::string> forms;
  AddForms(statement, forms);
  int most = 0;
  for (const std::string& form : forms) most = std::max(most, Against(form));
  return most;
}

int Support::Objection(const FactSet& whole_program) const {
  int most = 0;
  for (const std::string& fact : whole_program)
    most = std::max(most, Against("module " + fact));
  return most;
}

int Support::Accepted(const Op& op) const {
  const auto found = forms_.find(op.name);
  return found == forms_.end() ? 0 : found->second.accepted;
}

std::map<std::string, std::string> Support::Refusals() const {
  std::map<std::string, std::string> refusals;
  for (const auto& [form, evidence] : forms_) {
    const size_t space = form.find(' ');
    if (space != std::string::npos && FindOp(form.substr(0, space)) != nullptr)
      continue;
    for (const auto& [reason, count] : evidence.stopped) {
      if (evidence.Explains(count) && !reason.starts_with(kErrorMark))
        refusals[form] = reason;
    }
  }
  return refusals;
}

void Support::Load(const Path& file) {
  if (!std::filesystem::is_regular_file(file)) return;
  const std::vector<std::string> lines = Split(ReadFile(file), '\n');
  if (lines.empty() || lines[0] != kHeader) return;
  for (const std::string& line : lines) {
    const std::vector<std::string> fields = Split(line, '\t');
    if (fields.size() < 3 || fields.size() % 2 == 0) continue;
    Evidence& evidence = forms_[fields[0]];
    if (Integer(fields[1]) <= evidence.seen) continue;
    evidence = {.seen = Integer(fields[1]), .accepted = Integer(fields[2])};
    for (size_t i = 3; i < fields.size(); i += 2)
      evidence.stopped[fields[i]] = Integer(fields[i + 1]);
  }
}

void Support::Save(const Path& file) const {
  std::string text = std::string(kHeader) + "\n";
  for (const auto& [form, evidence] : forms_) {
    text += fmt::format("{}\t{}\t{}", form, evidence.seen, evidence.accepted);
    for (const auto& [reason, count] : evidence.stopped) {
      if (count * 4 > evidence.seen)
        text += fmt::format("\t{}\t{}", reason, count);
    }
    text += '\n';
  }
  WriteFile(file, text);
}

}  // namespace xf
