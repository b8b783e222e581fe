#include "src/search/support.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "src/base/text.h"

namespace xf {
namespace {

constexpr std::string_view kHeader = "exportfuzz support 6";

// An importer may take only some spellings of an op.
Form Spelled(const StatementFacts& statement) {
  return {
      statement.op,
      {*std::ranges::find(statement.facts, Topic::kSpelling, &Fact::topic)}};
}

// Returns the statements that a refusal may be about: those whose op it names,
// or else all.
Facts Suspects(const Facts& facts, const std::string& reason) {
  Facts named;
  for (const StatementFacts& statement : facts.statements) {
    if (statement.op->Stem() == reason.substr(0, reason.find('.')))
      named.statements.push_back(statement);
  }
  return named.statements.empty() ? facts : named;
}

}  // namespace

const Support::Counts& Support::CountsOf(const Form& form) const {
  static const Counts kNone;
  const auto found = forms_.find(form);
  return found == forms_.end() ? kNone : found->second;
}

// To shun by mistake what any op may have would blind the search, so one
// program that is taken clears such a form for good.
double Support::Against(const Form& form) const {
  const Counts& counts = CountsOf(form);
  const bool is_lesson = counts.refused >= 2 + (3 * counts.taken) &&
                         (form.op != nullptr || counts.taken == 0);
  return is_lesson ? counts.refused : 0;
}

void Support::Record(const Facts& facts, const Verdict& verdict,
                     const BaselineResult& against) {
  const auto length = static_cast<double>(facts.statements.size());
  if (verdict.ok() || verdict.differs()) {
    const bool is_isolated = pipeline_->isolates &&
                             verdict.kind > Kind::kHang &&
                             (!IsFailure(verdict.kind) ||
                              pipeline_->substages.contains(verdict.stage));
    const double spoils = verdict.ok() || is_isolated ? 0 : 1;
    // An op that never reached the graph has not been taken.
    for (const Form& form : FormsOf(facts, /*with_foldable=*/false)) {
      ++forms_[form].taken;
      forms_[form].failed += spoils / std::max(length, 1.0);
    }
    forms_[{}].taken += length;
    forms_[{}].failed += spoils;
    return;
  }
  for (const std::string& reason :
       verdict.skipped() ? std::vector{OneLine(verdict.detail, 80)}
                         : verdict.refused) {
    if (CouldFailAGate(against) ||
        (against.before.refuses() &&
         std::ranges::count(against.before.refused, reason) == 0))
      continue;
    const Facts suspects = Suspects(facts, reason);
    std::vector<Form> forms = FormsOf(suspects, /*with_foldable=*/true);
    // The firmest lesson that accounts for the refusal clears the bystanders.
    if (const double firmest = Refusals(suspects); firmest > 0) {
      std::erase_if(forms,
                    [&](const Form& form) { return Against(form) < firmest; });
    } else if (suspects.statements.size() == 1 &&
               reason.starts_with(suspects.statements[0].op->Stem()) &&
               CountsOf(Spelled(suspects.statements[0])).taken == 0) {
      forms = {2, Spelled(suspects.statements[0])};
    }
    for (const Form& form : forms) {
      ++forms_[form].refused;
      if (suspects.statements.size() == 1)
        forms_[form].reason = OneLine(reason, 200);
    }
    ++forms_[{}].refused;
  }
}

double Support::Refusals(const Facts& facts) const {
  double most = 0;
  for (const Form& form : FormsOf(facts, /*with_foldable=*/true))
    most = std::max(most, Against(form));
  return most;
}

double Support::Refusals(const Op& op) const {
  return std::max(Against({&op}),
                  Against(Form::Spelled(op, op.spellings[0].name)));
}

// A statement is as risky as the worst of its forms, and one that has hardly
// been tried as statements are in general.
double Support::Risk(const Facts& facts) const {
  if (!pipeline_->isolates && Refusals(facts) > 0) return 1;
  const Counts& all = CountsOf({});
  const double usual = (all.failed + 1) / (all.taken + 50);
  double risk = 0;
  for (const StatementFacts& statement : facts.statements) {
    double worst = pipeline_->isolates || HasTaken(*statement.op)
                       ? 0
                       : all.refused / (all.refused + all.taken + 50) / 4;
    for (const Form& form : FormsOf(statement)) {
      const Counts& counts = CountsOf(form);
      if (form.op != nullptr || counts.taken > 10)
        worst = std::max(worst, (counts.failed + usual) / (counts.taken + 2));
    }
    risk += worst;
  }
  return risk;
}

// A pipeline that refuses much would refuse most programs with an untried op.
double Support::Bias(const Op& op) const {
  if (Refusals(op) > 0) return 0.02;
  const Counts& all = CountsOf({});
  if (!HasTaken(op))
    return 2 *
           std::max(
               0.02,
               std::pow((all.taken + 1) / (all.taken + all.refused + 1), 16));
  return std::sqrt((1 + (all.taken / static_cast<double>(AllOps().size()))) /
                   (1 + CountsOf({&op}).taken));
}

std::map<std::string, std::string> Support::RefusedOps() const {
  std::map<std::string, std::string> refused;
  for (const auto& [form, counts] : forms_) {
    if (form.IsWholeOp() && Against(form) > 0 && counts.taken == 0 &&
        !counts.reason.empty())
      refused[form.op->name +
              (form.facts.empty() ? "" : "@" + form.facts[0].value)] =
          counts.reason;
  }
  return refused;
}

void Support::Load(const Path& file) {
  if (!std::filesystem::is_regular_file(file)) return;
  const std::vector<std::string> lines = Split(ReadFile(file), '\n');
  if (lines.empty() || lines[0] != kHeader) return;
  for (const std::string& line : lines) {
    const std::vector<std::string> fields = Split(line, '\t');
    if (fields.size() < 4) continue;
    const std::string owner = fields[0].substr(0, fields[0].find(' '));
    const Form form{FindOp(owner), ParseFacts(fields[0].substr(owner.size())),
                    owner == "module"};
    // Another release may have more ops.
    if (form.op == nullptr && owner != "*" && !form.of_module) continue;
    const auto number = [&](size_t i) {
      return std::strtod(fields[i].c_str(), nullptr);
    };
    Counts& own = forms_[form];
    own = {std::max(own.taken, number(1)), std::max(own.refused, number(2)),
           std::max(own.failed, number(3)),
           fields.size() > 4 ? fields[4] : own.reason};
  }
}

void Support::Save(const Path& file) const {
  std::string text = std::string(kHeader) + "\n";
  for (const auto& [form, counts] : forms_) {
    const std::string any = form.of_module ? "module" : "*";
    text += fmt::format("{} {}\t{}\t{}\t{:.2f}\t{}\n",
                        form.op != nullptr ? form.op->name : any,
                        FormatFacts(form.facts), counts.taken, counts.refused,
                        counts.failed, counts.reason);
  }
  WriteFile(file, text);
}

uint64_t KeyOf(Builds builds, const Pipeline& pipeline) {
  const auto key = [&](Checker& build) {
    return fmt::format("{} {} {} ", build.options().python.string(),
                       kDeviceName(build.device()),
                       build.worker().Fingerprint(pipeline));
  };
  return StableHash(key(builds.target) + (builds.baseline.Runs(pipeline)
                                              ? key(builds.baseline.checker())
                                              : ""));
}

Path SupportFile(Builds builds, const Pipeline& pipeline) {
  return CacheFolder() / "support" /
         fmt::format("{}-{:016x}.tsv", pipeline.name, KeyOf(builds, pipeline));
}

}  // namespace xf
