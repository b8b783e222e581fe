#include "src/campaign/support.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "src/base/text.h"

namespace xf {
namespace {

constexpr std::string_view kHeader = "exportfuzz support 3";
constexpr std::string_view kErrorMark = "error: ";
constexpr double kTellingShare = 0.6;
constexpr int kMostTries = 3;

// Such a fact keeps company with every refusal, and avoiding it by mistake
// would shut out much of the language.
bool IsTooCommonToRefuse(const std::string& fact) {
  return IsCommonplace(fact) || fact.starts_with("is=") || fact == "copies" ||
         fact == "aliases";
}

void AddForms(const StatementFacts& statement,
              std::vector<std::string>& forms) {
  forms.push_back(statement.op->name);
  std::string call;
  for (const std::string& fact : statement.facts) {
    if (!IsTooCommonToRefuse(fact)) forms.push_back("* " + fact);
    forms.push_back(statement.op->name + " " + fact);
    if (fact.starts_with("with=") || fact.starts_with("spelled="))
      call += fact + ",";
  }
  // The arguments that are given together choose the overload in the graph.
  if (Contains(call, "with="))
    forms.push_back(statement.op->name + " call:" + call);
}

std::vector<std::string> FormsOf(const Facts& facts, bool with_foldable) {
  std::vector<std::string> forms;
  for (const std::string& fact : facts.program)
    forms.push_back("module " + fact);
  for (const StatementFacts& statement : facts.statements) {
    if (with_foldable || !statement.foldable) AddForms(statement, forms);
  }
  std::ranges::sort(forms);
  forms.erase(std::ranges::unique(forms).begin(), forms.end());
  return forms;
}

// The statement whose op the refusal names, if it names just one op. A bare
// name is that of a method or a function, and the first such call stops it.
const StatementFacts* NamedBy(const std::string& reason, const Facts& facts) {
  const std::string stem = reason.substr(0, reason.find('.'));
  const StatementFacts* named = nullptr;
  for (const StatementFacts& statement : facts.statements) {
    if (statement.op->Stem() != stem) continue;
    if (stem == reason) {
      const auto spelled = [&](const char* how) {
        return std::ranges::binary_search(statement.facts, how);
      };
      if (!statement.foldable &&
          (spelled("spelled=method") || spelled("spelled=function")))
        return &statement;
    }
    if (named != nullptr && named->op != statement.op) return nullptr;
    named = &statement;
  }
  return named;
}

// Functionalization undoes a write through a view with an op that is named
// after the view, as select_scatter is.
std::vector<std::string> WritesThrough(const std::string& reason,
                                       const Facts& facts) {
  const std::string via = "via=" + reason.substr(0, reason.find("_scatter"));
  for (const StatementFacts& statement : facts.statements) {
    for (const std::string& fact : statement.facts) {
      if (fact.substr(0, fact.find('.')) == via) return {"* " + fact};
    }
  }
  return {};
}

// The op as this statement spells it; an importer may take only some spellings.
std::string SpelledForm(const StatementFacts& statement) {
  return statement.op->name + " " +
         *std::ranges::lower_bound(statement.facts, "spelled=");
}

bool IsWide(const std::string& form) {
  return form.starts_with("* ") || form.starts_with("module ");
}

std::vector<std::string> ReasonsOf(const Verdict& verdict) {
  if (verdict.kind == Kind::kError)
    return {std::string(kErrorMark) + verdict.signature};
  if (verdict.outcome == Outcome::kSkipped)
    return {verdict.detail.substr(0, verdict.detail.find(':'))};
  return verdict.refused;
}

int Integer(const std::string& text) {
  int value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace

// A form that many ops have turns up by chance, and costs more if wrongly
// avoided, so it needs more sightings.
bool Support::Evidence::Explains(const std::string& form, int count) const {
  return test != Test::kTaken &&
         count >= (IsWide(form) && !form.starts_with("* via=") ? 4 : 2) &&
         count >= kTellingShare * (seen + 1);
}

bool Support::IsActive(const std::string& reason) const {
  return !reason.starts_with(kErrorMark) ||
         errors_.contains(reason.substr(kErrorMark.size()));
}

std::vector<std::string> Support::BestExplanations(
    const std::vector<std::string>& forms, const std::string& reason) {
  std::multimap<int, const std::string*, std::greater<>> ranked;
  for (const std::string& form : forms) {
    const auto found = forms_.find(form);
    if (found == forms_.end() || found->second.test == Test::kTaken ||
        !found->second.stopped.contains(reason))
      continue;
    const int count = found->second.stopped.at(reason);
    if (count >= 2 && count >= kTellingShare * (found->second.seen + 1))
      ranked.emplace(count, &form);
  }
  std::vector<std::string> best;
  for (const auto& [count, form] : ranked) {
    if (count == ranked.begin()->first) {
      best.push_back(*form);
    } else {
      // It has kept company with a better suspect, so one count was not its
      // own.
      --forms_[*form].stopped[reason];
      --forms_[*form].seen;
      ++forms_[*form].changes;
    }
  }
  return best;
}

void Support::Record(const Facts& facts, const Verdict& verdict) {
  const std::vector<std::string> reasons = ReasonsOf(verdict);
  // An op that never reached the graph has not been accepted.
  const std::vector<std::string> forms = FormsOf(facts, !reasons.empty());
  if (reasons.empty()) {
    for (const std::string& form : forms) {
      Evidence& evidence = forms_[form];
      ++evidence.changes;
      ++evidence.seen;
      ++evidence.accepted;
      if (evidence.test == Test::kRefused) evidence.test = Test::kNone;
      // Coincidences would pile up without end.
      std::erase_if(evidence.stopped, [&](const auto& entry) {
        return entry.second * 8 < evidence.accepted;
      });
    }
    return;
  }
  // A program that stopped says nothing for or against its bystanders.
  std::map<std::string, std::vector<std::string>> charges;
  for (const std::string& reason : reasons) {
    std::vector<std::string> suspects;
    if (const StatementFacts* named = NamedBy(reason, facts)) {
      const std::string spelled = SpelledForm(*named);
      if (spelled.ends_with("=aten"))
        charges["* spelled=aten"] = {"ops called through torch.ops.aten"};
      Evidence& evidence = forms_[spelled];
      const bool exact = !Contains(reason, ".") || reason == named->op->name ||
                         reason == named->op->name + ".default";
      if (evidence.test != Test::kTaken && (exact || evidence.accepted == 0)) {
        // Being named outweighs all that was seen, and counts as two sightings.
        evidence.seen = ++evidence.stopped[reason];
        evidence.accepted = 0;
        suspects = {spelled};
      } else {
        AddForms(*named, suspects);
        std::erase_if(suspects, IsWide);
      }
    } else {
      suspects = BestExplanations(forms, reason);
      if (suspects.empty()) suspects = WritesThrough(reason, facts);
    }
    for (const std::string& form : suspects.empty() ? forms : suspects)
      charges[form].push_back(reason);
  }
  for (const auto& [form, its_reasons] : charges) {
    Evidence& evidence = forms_[form];
    ++evidence.changes;
    ++evidence.seen;
    for (const std::string& reason : its_reasons) ++evidence.stopped[reason];
  }
}

int Support::Objection(const Op& op) const {
  return std::max(Against(op.name),
                  Against(op.name + " spelled=" + op.spellings[0].name));
}

int Support::Against(const std::string& form) const {
  const auto found = forms_.find(form);
  if (found == forms_.end()) return 0;
  int most = 0;
  for (const auto& [reason, count] : found->second.stopped) {
    if (found->second.Explains(form, count) && IsActive(reason))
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

const std::string* Support::BroadLesson(const std::string& form) const {
  const auto found = forms_.find(form);
  const bool whole_op = !Contains(form, " ") || Contains(form, " spelled=");
  if (found == forms_.end() || (!IsWide(form) && !whole_op)) return nullptr;
  for (const auto& [reason, count] : found->second.stopped) {
    if (found->second.Explains(form, count) && !reason.starts_with(kErrorMark))
      return &reason;
  }
  return nullptr;
}

std::vector<std::string> Support::Untested(const Facts& facts) const {
  std::vector<std::string> forms = FormsOf(facts, /*with_foldable=*/false);
  std::erase_if(forms, [&](const std::string& form) {
    return BroadLesson(form) == nullptr ||
           forms_.at(form).test != Test::kNone ||
           forms_.at(form).tries >= kMostTries;
  });
  return forms;
}

bool Support::Has(const Facts& facts, const std::string& form) {
  return std::ranges::binary_search(FormsOf(facts, /*with_foldable=*/false),
                                    form);
}

void Support::NoteTest(const std::string& form, const Verdict& verdict) {
  Evidence& evidence = forms_[form];
  const std::vector<std::string> reasons = ReasonsOf(verdict);
  const bool again =
      std::ranges::any_of(reasons, [&](const std::string& reason) {
        return evidence.stopped.contains(reason) &&
               !reason.starts_with(kErrorMark);
      });
  evidence.test = reasons.empty() ? Test::kTaken
                  : again         ? Test::kRefused
                                  : Test::kNone;
  ++evidence.tries;
  ++evidence.changes;
}

std::map<std::string, std::string> Support::Refusals() const {
  std::map<std::string, std::string> refusals;
  for (const auto& [form, evidence] : forms_) {
    const std::string* reason = BroadLesson(form);
    if (reason == nullptr || evidence.test != Test::kRefused) continue;
    refusals[form.starts_with("* ") ? form.substr(2)
                                    : ReplaceAll(form, " spelled=", "@")] =
        *reason;
  }
  return refusals;
}

void Support::Load(const Path& file) {
  if (!std::filesystem::is_regular_file(file)) return;
  const std::vector<std::string> lines = Split(ReadFile(file), '\n');
  if (lines.empty() || lines[0] != kHeader) return;
  for (const std::string& line : lines) {
    const std::vector<std::string> fields = Split(line, '\t');
    if (fields.size() < 6 || fields.size() % 2 != 0) continue;
    Evidence& evidence = forms_[fields[0]];
    if (Integer(fields[1]) <= evidence.changes) continue;
    evidence = {.changes = Integer(fields[1]),
                .seen = Integer(fields[2]),
                .accepted = Integer(fields[3]),
                .test = static_cast<Test>(Integer(fields[4])),
                .tries = Integer(fields[5])};
    for (size_t i = 6; i < fields.size(); i += 2)
      evidence.stopped[fields[i]] = Integer(fields[i + 1]);
  }
}

void Support::Save(const Path& file) const {
  std::string text = std::string(kHeader) + "\n";
  for (const auto& [form, evidence] : forms_) {
    text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}", form, evidence.changes,
                        evidence.seen, evidence.accepted,
                        static_cast<int>(evidence.test), evidence.tries);
    for (const auto& [reason, count] : evidence.stopped) {
      if (count * 4 > evidence.seen)
        text += fmt::format("\t{}\t{}", reason, count);
    }
    text += '\n';
  }
  WriteFile(file, text);
}

}  // namespace xf
