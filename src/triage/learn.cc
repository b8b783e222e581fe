#include "src/triage/learn.h"

#include <algorithm>
#include <set>

#include "src/triage/variants.h"

namespace xf {
namespace {

// With this many other ops failing too, any op of its kind is taken to.
constexpr int kOpsToGeneralise = 3;
// An importer may refuse most of the ops that are tried.
constexpr int kOpTries = 40;

// A fact, and its clause: a statement's index, or one past them for the
// program.
using Claim = std::pair<size_t, Fact>;
using Claims = std::set<Claim>;

// Returns the claims of `count` statements from `first` on.
Claims ClaimsOf(const Facts& facts, size_t first, size_t count) {
  Claims claims;
  for (size_t i = 0; i < count; ++i) {
    for (const Fact& fact : facts.statements[first + i].facts) {
      // The op of an earlier clause says it already.
      if (fact.topic != Topic::kVia) claims.emplace(i, fact);
    }
  }
  for (const Fact& fact : facts.program) {
    // An operand's dtype or rank says it already, and of intermediates too.
    const bool repeats =
        fact.topic == Topic::kTensor && fact.value != "strided" &&
        std::ranges::any_of(claims, [&](const Claim& claim) {
          return claim.first < count && claim.second.topic == Topic::kTensor &&
                 claim.second.value == fact.value;
        });
    if (!repeats) claims.emplace(count, fact);
  }
  return claims;
}

struct Trial : Variant {
  Claims claims;
  bool tried = false;
};

class Learner {
 public:
  Learner(const Program& program, Device device, const Experiment& experiment,
          int budget)
      : program_(program), experiment_(experiment), budget_(budget) {
    const Facts facts = Describe(program, Evaluate(program, device));
    const size_t count = program.statements.size();
    trigger_ = ExactTrigger(facts);
    held_ = ClaimsOf(facts, 0, count);
    for (Variant& variant : DrawVariants(program, device)) {
      Claims claims = ClaimsOf(Describe(variant.program, variant.evaluation),
                               variant.first, count);
      variants_.push_back({std::move(variant), std::move(claims)});
    }
  }

  void TakeIn(const Program& failing_form, Device device) {
    const Claims claims =
        ClaimsOf(Describe(failing_form, Evaluate(failing_form, device)), 0,
                 program_.statements.size());
    std::erase_if(held_,
                  [&](const Claim& claim) { return !claims.contains(claim); });
    for (size_t i = 0; i < failing_form.statements.size(); ++i)
      AddOp(i, *failing_form.statements[i].op);
  }

  Trigger Run() && {
    for (size_t i = 0; i < program_.statements.size(); ++i) TryOtherOps(i);
    while (Trial* variant = MostTelling()) {
      if (Ask(*variant) == Answer::kCured) cures_.push_back(variant);
    }
    return Conclude();
  }

 private:
  void AddOp(size_t statement, const Op& op) {
    std::vector<std::string>& ops = trigger_.statements[statement].ops;
    if (std::ranges::count(ops, op.name) == 0) ops.push_back(op.name);
  }

  // What the trigger still claims, and the variant lacks.
  Claims Lost(const Trial& variant) const {
    Claims lost;
    std::ranges::set_difference(held_, variant.claims,
                                std::inserter(lost, lost.end()));
    return lost;
  }

  Answer Ask(Trial& variant) {
    variant.tried = true;
    const Answer answer = experiment_(variant.program, variant.evaluation,
                                      variant.swapped.has_value());
    // An unclear answer is mostly a refusal, which is quick.
    const double unclear = variant.swapped ? 0.15 : 0.4;
    budget_ -= answer == Answer::kUnclear ? unclear : 1;
    if (answer == Answer::kPersists) {
      for (const Claim& claim : Lost(variant)) held_.erase(claim);
    }
    return answer;
  }

  // The nearest relative first, then others at random: near ones alone would
  // make a fault of all comparisons look like one of all ops.
  void TryOtherOps(size_t statement) {
    std::vector<Trial*> swaps;
    for (Trial& variant : variants_) {
      if (variant.swapped == statement) swaps.push_back(&variant);
    }
    // Many faults show only through a write that does something when repeated.
    const int slack = program_.statements[statement].op->Writes() ? 1 : 0;
    const auto distance = [&](const Trial& swap) {
      const Math math = swap.program.statements[statement].op->math;
      return std::pair(math != program_.statements[statement].op->math,
                       Lost(swap).size());
    };
    for (int near = 0; near <= slack && near < std::ssize(swaps); ++near) {
      std::iter_swap(swaps.begin() + near,
                     std::min_element(swaps.begin() + near, swaps.end(),
                                      [&](const Trial* a, const Trial* b) {
                                        return distance(*a) < distance(*b);
                                      }));
    }
    std::vector<std::string>& ops = trigger_.statements[statement].ops;
    std::set<const Op*> asked;
    int cured = 0;
    for (Trial* variant : swaps) {
      const Op* op = variant->program.statements[statement].op;
      if (cured > std::ssize(ops) + slack || std::ssize(asked) >= kOpTries ||
          budget_ <= 0)
        return;
      if (!asked.insert(op).second) continue;
      const Answer answer = Ask(*variant);
      if (answer == Answer::kCured) ++cured;
      if (answer == Answer::kPersists) AddOp(statement, *op);
      if (std::ssize(ops) > kOpsToGeneralise) {
        ops.clear();
        return TryAnOpThatOnlyMoves(statement, swaps);
      }
    }
  }

  // A fault of all arithmetic is no fault of copies and fills.
  void TryAnOpThatOnlyMoves(size_t statement,
                            const std::vector<Trial*>& swaps) {
    const Claim computes{statement, Fact::Flag("computes")};
    int tries = kOpsToGeneralise;
    for (Trial* variant : swaps) {
      if (!held_.contains(computes)) return;
      if (variant->tried || variant->claims.contains(computes)) continue;
      if (Ask(*variant) == Answer::kCured || --tries == 0) return;
    }
  }

  // Of the variants whose answer is not implied, the one that tests the most
  // facts that no cure has touched; failing that, one that narrows a cure.
  Trial* MostTelling() {
    std::vector<Claims> cures;
    Claims suspects;
    for (const Trial* cure : cures_) {
      if (Claims lost = Lost(*cure); !lost.empty()) {
        suspects.insert(lost.begin(), lost.end());
        cures.push_back(std::move(lost));
      }
    }
    Trial* best = nullptr;
    int best_score = 0;
    for (Trial& variant : variants_) {
      if (variant.tried || variant.swapped || budget_ <= 0) continue;
      const Claims lost = Lost(variant);
      const auto implies = [&](const Claims& cure) {
        return std::ranges::includes(lost, cure);
      };
      if (lost.empty() || std::ranges::any_of(cures, implies)) continue;
      const auto risky = static_cast<int>(std::ranges::count_if(
          lost, [&](const Claim& claim) { return suspects.contains(claim); }));
      const int score = 1000 +
                        std::min(static_cast<int>(lost.size()) - risky, 6) -
                        (2 * risky);
      if (score > best_score) {
        best = &variant;
        best_score = score;
      }
    }
    return best;
  }

  bool CanLose(const Claim& claim) const {
    return std::ranges::any_of(variants_, [&](const Trial& variant) {
      return !variant.swapped && !variant.claims.contains(claim);
    });
  }

  Trigger Conclude() {
    std::vector<Claims> cures;
    cures.reserve(cures_.size());
    for (const Trial* cure : cures_) {
      Claims lost = Lost(*cure);
      const auto common = [](const Claim& claim) {
        return claim.second.IsCommonplace();
      };
      if (!std::ranges::all_of(lost, common)) std::erase_if(lost, common);
      cures.push_back(std::move(lost));
    }
    Claims needed;
    for (const Claims& cure : cures) {
      const bool minimal =
          std::ranges::none_of(cures, [&](const Claims& other) {
            return !other.empty() && other != cure &&
                   std::ranges::includes(cure, other);
          });
      if (minimal) needed.insert(cure.begin(), cure.end());
    }
    const auto clause = [&](size_t index) -> Clause& {
      return index < trigger_.statements.size() ? trigger_.statements[index]
                                                : trigger_.program;
    };
    for (size_t i = 0; i <= trigger_.statements.size(); ++i)
      clause(i).facts.clear();
    for (const auto& [index, fact] : held_) {
      // Such facts say no more than the op does, unless they were seen to
      // matter.
      const bool implied =
          fact.IsCommonplace() ||
          (fact.IsAboutTheCall() &&
           (clause(index).ops.empty() || !CanLose({index, fact})));
      const bool bounds_ops =
          fact == Fact::Flag("computes") && clause(index).ops.empty();
      if (implied && !bounds_ops && !needed.contains({index, fact})) continue;
      clause(index).facts.push_back(fact);
      const bool names_kind =
          fact.topic == Topic::kGroup && clause(index).ops.empty();
      if (names_kind || needed.contains({index, fact}))
        clause(index).needed.push_back(fact);
    }
    return std::move(trigger_);
  }

  const Program& program_;
  const Experiment& experiment_;
  double budget_;
  Trigger trigger_;
  Claims held_;
  std::vector<Trial> variants_;
  std::vector<const Trial*> cures_;
};

}  // namespace

Trigger LearnTrigger(const Program& program, Device device,
                     const Experiment& experiment, int budget,
                     std::span<const Program> failing) {
  Learner learner(program, device, experiment, budget);
  for (const Program& failing_form : failing)
    learner.TakeIn(failing_form, device);
  return std::move(learner).Run();
}

}  // namespace xf
