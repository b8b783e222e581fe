#include "src/triage/learn.h"

#include <algorithm>
#include <set>

#include "src/base/random.h"
#include "src/base/text.h"
#include "src/generate/mutator.h"
#include "src/program/text.h"

namespace xf {
namespace {

constexpr int kVariantsDrawn = 400;
// With this many other ops failing too, and at most one curing, any op does.
constexpr int kOpsToGeneralise = 3;
constexpr int kOpTries = 7;

// A fact, and its clause: a statement's index, or one past them for the program.
using Claim = std::pair<size_t, std::string>;
using Claims = std::set<Claim>;

Claims ClaimsOf(const Facts& facts) {
  Claims claims;
  for (size_t i = 0; i < facts.statements.size(); ++i) {
    for (const std::string& fact : facts.statements[i].facts) {
      // The op of an earlier clause says it already.
      if (!fact.starts_with("via=")) claims.emplace(i, fact);
    }
  }
  for (const std::string& fact : facts.program) claims.emplace(facts.statements.size(), fact);
  return claims;
}

struct Variant {
  Program program;
  Evaluation evaluation;
  Claims claims;
  std::optional<size_t> swapped;  // The statement whose op differs.
  bool tried = false;
};

class Learner {
 public:
  Learner(const Program& program, Device device, const Experiment& experiment, int budget)
      : program_(program), experiment_(experiment), budget_(budget) {
    const Facts facts = Describe(program, Evaluate(program, device));
    trigger_ = ExactTrigger(facts);
    held_ = ClaimsOf(facts);
    Draw(device);
  }

  Trigger Run() && {
    for (size_t i = 0; i < program_.statements.size(); ++i) TryOtherOps(i);
    while (Variant* variant = MostTelling()) {
      if (Ask(*variant) == Answer::kCured) cures_.push_back(variant);
    }
    return Conclude();
  }

 private:
  void Draw(Device device) {
    std::set<std::string> seen = {FormatProgram(program_)};
    Random random(StableHash(*seen.begin()));
    for (int i = 0; i < kVariantsDrawn; ++i) {
      std::optional<Program> varied = Vary(program_, device, random);
      if (!varied || !seen.insert(FormatProgram(*varied)).second) continue;
      Variant variant{.program = *std::move(varied)};
      variant.evaluation = Evaluate(variant.program, device);
      if (!variant.evaluation.valid()) continue;
      variant.claims = ClaimsOf(Describe(variant.program, variant.evaluation));
      for (size_t s = 0; s < program_.statements.size(); ++s) {
        if (variant.program.statements[s].op != program_.statements[s].op) variant.swapped = s;
      }
      variants_.push_back(std::move(variant));
    }
  }

  // What the trigger still claims, and the variant lacks.
  Claims Lost(const Variant& variant) const {
    Claims lost;
    std::ranges::set_difference(held_, variant.claims, std::inserter(lost, lost.end()));
    return lost;
  }

  Answer Ask(Variant& variant) {
    variant.tried = true;
    --budget_;
    const Answer answer = experiment_(variant.program, variant.evaluation, variant.swapped.has_value());
    if (answer == Answer::kPersists) {
      for (const Claim& claim : Lost(variant)) held_.erase(claim);
    }
    return answer;
  }

  // Tries the nearest relatives first: those that keep the most facts.
  void TryOtherOps(size_t statement) {
    std::vector<Variant*> swaps;
    for (Variant& variant : variants_) {
      if (variant.swapped == statement) swaps.push_back(&variant);
    }
    std::ranges::stable_sort(swaps, {}, [&](const Variant* v) { return Lost(*v).size(); });
    std::vector<std::string>& ops = trigger_.statements[statement].ops;
    std::set<const Op*> asked;
    int cured = 0;
    for (Variant* variant : swaps) {
      const Op* op = variant->program.statements[statement].op;
      if (cured >= 2 || std::ssize(asked) >= kOpTries || budget_ <= 0) return;
      if (!asked.insert(op).second) continue;
      const Answer answer = Ask(*variant);
      if (answer == Answer::kCured) ++cured;
      if (answer == Answer::kPersists) ops.push_back(op->name);
      if (std::ssize(ops) > kOpsToGeneralise) return ops.clear();
    }
  }

  // Of the variants whose answer is not implied, the one that tests the most
  // facts that no cure has touched; failing that, one that narrows a cure.
  Variant* MostTelling() {
    std::vector<Claims> cures;
    Claims suspects;
    for (const Variant* cure : cures_) {
      if (Claims lost = Lost(*cure); !lost.empty()) {
        suspects.insert(lost.begin(), lost.end());
        cures.push_back(std::move(lost));
      }
    }
    Variant* best = nullptr;
    int best_score = 0;
    for (Variant& variant : variants_) {
      const bool other_op = variant.swapped && !trigger_.statements[*variant.swapped].ops.empty();
      if (variant.tried || other_op || budget_ <= 0) continue;
      const Claims lost = Lost(variant);
      const auto implies = [&](const Claims& cure) { return std::ranges::includes(lost, cure); };
      if (lost.empty() || std::ranges::any_of(cures, implies)) continue;
      const auto risky = static_cast<int>(std::ranges::count_if(lost, [&](const Claim& claim) {
        return suspects.contains(claim);
      }));
      const int score = 1000 + std::min(static_cast<int>(lost.size()) - risky, 6) - (2 * risky);
      if (score > best_score) {
        best = &variant;
        best_score = score;
      }
    }
    return best;
  }

  Trigger Conclude() {
    std::vector<Claims> cures;
    cures.reserve(cures_.size());
    for (const Variant* cure : cures_) cures.push_back(Lost(*cure));
    Claims needed;
    for (const Claims& cure : cures) {
      const bool minimal = std::ranges::none_of(cures, [&](const Claims& other) {
        return !other.empty() && other != cure && std::ranges::includes(cure, other);
      });
      if (minimal) needed.insert(cure.begin(), cure.end());
    }
    const auto clause = [&](size_t index) -> Clause& {
      return index < trigger_.statements.size() ? trigger_.statements[index] : trigger_.program;
    };
    for (size_t i = 0; i <= trigger_.statements.size(); ++i) clause(i).facts.clear();
    for (const auto& [index, fact] : held_) {
      clause(index).facts.push_back(fact);
      const bool names_kind = fact.starts_with("is=") && clause(index).ops.empty();
      if (names_kind || needed.contains({index, fact})) clause(index).needed.push_back(fact);
    }
    return std::move(trigger_);
  }

  const Program& program_;
  const Experiment& experiment_;
  int budget_;
  Trigger trigger_;
  Claims held_;
  std::vector<Variant> variants_;
  std::vector<const Variant*> cures_;
};

}  // namespace

Trigger LearnTrigger(const Program& program, Device device, const Experiment& experiment, int budget) {
  return Learner(program, device, experiment, budget).Run();
}

}  // namespace xf
