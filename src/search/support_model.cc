#include "src/search/support_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "src/base/text.h"

namespace xf {
namespace {

constexpr std::string_view kHeader = "exportfuzz support 4";
constexpr std::string_view kErrorMark = "error: ";
constexpr double kTellingShare = 0.6;
constexpr int kMostTests = 3;

const std::string& SpellingOf(const StatementFacts& statement) {
  return std::ranges::find(statement.facts, Topic::kSpelling, &Fact::topic)
      ->value;
}

// The statement whose op the refusal names, if it names just one op. A bare
// name is that of a method or a function, and the first such call stops it.
const StatementFacts* NamedBy(const std::string& reason, const Facts& facts) {
  const std::string stem = reason.substr(0, reason.find('.'));
  const StatementFacts* named = nullptr;
  for (const StatementFacts& statement : facts.statements) {
    if (statement.op->Stem() != stem) continue;
    if (stem == reason) {
      if (!statement.foldable && (SpellingOf(statement) == "method" ||
                                  SpellingOf(statement) == "function"))
        return &statement;
    }
    if (named != nullptr && named->op != statement.op) return nullptr;
    named = &statement;
  }
  return named;
}

// Functionalization undoes a write through a view with an op that is named
// after the view, as select_scatter is.
std::vector<Form> WritesThrough(const std::string& reason, const Facts& facts) {
  const std::string view = reason.substr(0, reason.find("_scatter"));
  for (const StatementFacts& statement : facts.statements) {
    for (const Fact& fact : statement.facts) {
      if (fact.topic == Topic::kVia && OpNamed(fact.value).Stem() == view)
        return {{nullptr, {fact}}};
    }
  }
  return {};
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
// avoided, so it needs more evidence.
bool SupportModel::Evidence::Explains(const Form& form, int count) const {
  return test != Test::kTaken &&
         count >= (form.op == nullptr && form.facts[0].topic != Topic::kVia
                       ? 4
                       : 2) &&
         count >= kTellingShare * (seen + 1);
}

const SupportModel::Evidence& SupportModel::EvidenceOn(const Form& form) const {
  static const Evidence kNone;
  const auto found = forms_.find(form);
  return found == forms_.end() ? kNone : found->second;
}

bool SupportModel::IsActive(const std::string& reason) const {
  return !reason.starts_with(kErrorMark) ||
         errors_.contains(reason.substr(kErrorMark.size()));
}

std::vector<Form> SupportModel::BestExplanations(const std::vector<Form>& forms,
                                                 const std::string& reason) {
  std::multimap<int, const Form*, std::greater<>> ranked;
  for (const Form& form : forms) {
    const Evidence& evidence = EvidenceOn(form);
    if (evidence.test == Test::kTaken || !evidence.stopped.contains(reason))
      continue;
    const int count = evidence.stopped.at(reason);
    if (count >= 2 && count >= kTellingShare * (evidence.seen + 1))
      ranked.emplace(count, &form);
  }
  std::vector<Form> best;
  for (const auto& [count, form] : ranked) {
    if (count == ranked.begin()->first) {
      best.push_back(*form);
    } else {
      // A likelier cause is in the same program, so this form is cleared of one
      // refusal.
      --forms_[*form].stopped[reason];
      --forms_[*form].seen;
      ++forms_[*form].changes;
    }
  }
  return best;
}

void SupportModel::Record(const Facts& facts, const Verdict& verdict) {
  const std::vector<std::string> reasons = ReasonsOf(verdict);
  // An op that never reached the graph has not been accepted.
  const std::vector<Form> forms = FormsOf(facts, !reasons.empty());
  if (reasons.empty()) {
    for (const Form& form : forms) {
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
  std::map<Form, std::vector<std::string>> charges;
  for (const std::string& reason : reasons) {
    std::vector<Form> suspects;
    if (const StatementFacts* named = NamedBy(reason, facts)) {
      // An importer may take only some spellings of an op.
      const Form spelled = Form::Spelled(*named->op, SpellingOf(*named));
      if (SpellingOf(*named) == "aten")
        charges[{nullptr, spelled.facts}] = {
            "ops called through torch.ops.aten"};
      Evidence& evidence = forms_[spelled];
      const bool exact = !Contains(reason, ".") || reason == named->op->name ||
                         reason == named->op->name + ".default";
      if (evidence.test != Test::kTaken && (exact || evidence.accepted == 0)) {
        // A refusal that names the op outweighs earlier evidence, and counts
        // twice.
        evidence.seen = ++evidence.stopped[reason];
        evidence.accepted = 0;
        suspects = {spelled};
      } else {
        suspects = FormsOf(*named);
        std::erase_if(suspects,
                      [](const Form& form) { return form.op == nullptr; });
      }
    } else {
      suspects = BestExplanations(forms, reason);
      if (suspects.empty()) suspects = WritesThrough(reason, facts);
    }
    for (const Form& form : suspects.empty() ? forms : suspects)
      charges[form].push_back(reason);
  }
  for (const auto& [form, its_reasons] : charges) {
    Evidence& evidence = forms_[form];
    ++evidence.changes;
    ++evidence.seen;
    for (const std::string& reason : its_reasons) ++evidence.stopped[reason];
  }
}

int SupportModel::RefusalCount(const Op& op) const {
  return std::max(Against({&op}),
                  Against(Form::Spelled(op, op.spellings[0].name)));
}

int SupportModel::Against(const Form& form) const {
  const Evidence& evidence = EvidenceOn(form);
  int most = 0;
  for (const auto& [reason, count] : evidence.stopped) {
    if (evidence.Explains(form, count) && IsActive(reason))
      most = std::max(most, count);
  }
  return most;
}

int SupportModel::RefusalCount(const StatementFacts& statement) const {
  int most = 0;
  for (const Form& form : FormsOf(statement))
    most = std::max(most, Against(form));
  return most;
}

bool SupportModel::IsDoubtful(const StatementFacts& statement) const {
  if (statement.op->ContinuesBlock()) return false;
  return EvidenceOn(Form::Spelled(*statement.op, SpellingOf(statement)))
                 .accepted == 0 ||
         std::ranges::any_of(FormsOf(statement), [&](const Form& form) {
           const Evidence& evidence = EvidenceOn(form);
           return evidence.accepted == 0 && !evidence.stopped.empty();
         });
}

int SupportModel::RefusalCount(const FactSet& whole_program) const {
  int most = 0;
  for (const Form& form : FormsOf({.program = whole_program}, false))
    most = std::max(most, Against(form));
  return most;
}

const std::string* SupportModel::BroadLesson(const Form& form) const {
  if (form.op != nullptr && !form.IsWholeOp()) return nullptr;
  const Evidence& evidence = EvidenceOn(form);
  for (const auto& [reason, count] : evidence.stopped) {
    if (evidence.Explains(form, count) && !reason.starts_with(kErrorMark))
      return &reason;
  }
  return nullptr;
}

std::vector<Form> SupportModel::Untested(const Facts& facts) const {
  std::vector<Form> forms = FormsOf(facts, /*with_foldable=*/false);
  std::erase_if(forms, [&](const Form& form) {
    return BroadLesson(form) == nullptr ||
           forms_.at(form).test != Test::kNone ||
           forms_.at(form).tests >= kMostTests;
  });
  return forms;
}

void SupportModel::NoteTest(const Form& form, const Verdict& verdict) {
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
  ++evidence.tests;
  ++evidence.changes;
}

void SupportModel::NoteTestOfOp(const Facts& facts, const Verdict& verdict) {
  for (const Form& form : Untested(facts)) {
    if (form.IsWholeOp()) NoteTest(form, verdict);
  }
}

std::map<std::string, std::string> SupportModel::Refusals() const {
  std::map<std::string, std::string> refusals;
  for (const auto& [form, evidence] : forms_) {
    const std::string* reason = BroadLesson(form);
    if (reason == nullptr || evidence.test != Test::kRefused) continue;
    std::string name =
        (form.of_module ? "module " : "") + FormatFacts(form.facts);
    if (form.op != nullptr)
      name =
          form.op->name + (form.facts.empty() ? "" : "@" + form.facts[0].value);
    refusals[name] = *reason;
  }
  return refusals;
}

void SupportModel::Load(const Path& file) {
  if (!std::filesystem::is_regular_file(file)) return;
  const std::vector<std::string> lines = Split(ReadFile(file), '\n');
  if (lines.empty() || lines[0] != kHeader) return;
  for (const std::string& line : lines) {
    const std::vector<std::string> fields = Split(line, '\t');
    if (fields.size() < 7 || fields.size() % 2 == 0) continue;
    const std::string owner = fields[0].substr(0, fields[0].find(' '));
    const Form form{FindOp(owner), ParseFacts(fields[0].substr(owner.size())),
                    owner == "module"};
    // Another release may have more ops.
    if (form.op == nullptr && owner != "*" && !form.of_module) continue;
    Evidence& evidence = forms_[form];
    evidence.tried = std::max(evidence.tried, Integer(fields[2]));
    if (Integer(fields[1]) <= evidence.changes) continue;
    evidence = {.changes = Integer(fields[1]),
                .tried = evidence.tried,
                .seen = Integer(fields[3]),
                .accepted = Integer(fields[4]),
                .test = static_cast<Test>(Integer(fields[5])),
                .tests = Integer(fields[6])};
    for (size_t i = 7; i < fields.size(); i += 2)
      evidence.stopped[fields[i]] = Integer(fields[i + 1]);
  }
}

void SupportModel::Save(const Path& file) const {
  std::string text = std::string(kHeader) + "\n";
  for (const auto& [form, evidence] : forms_) {
    const std::string any = form.of_module ? "module" : "*";
    text += fmt::format("{} {}\t{}\t{}\t{}\t{}\t{}\t{}",
                        form.op != nullptr ? form.op->name : any,
                        FormatFacts(form.facts), evidence.changes,
                        evidence.tried, evidence.seen, evidence.accepted,
                        static_cast<int>(evidence.test), evidence.tests);
    for (const auto& [reason, count] : evidence.stopped) {
      if (count * 4 > evidence.seen)
        text += fmt::format("\t{}\t{}", reason, count);
    }
    text += '\n';
  }
  WriteFile(file, text);
}

}  // namespace xf
