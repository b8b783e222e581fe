#include "src/generate/statements.h"

#include <algorithm>
#include <stdexcept>

#include "src/generate/bodies.h"
#include "src/generate/draft.h"
#include "src/generate/twins.h"
#include "src/generate/variation.h"
#include "src/program/edit.h"
#include "src/program/spelling.h"

namespace xf {
namespace {

Recipe FindRecipe(const Param& param) {
  if (!param.choices.empty()) {
    return [](const Draft& d) {
      const Param& own = d.op().params[d.param];
      // Only a second device has an allocator for pinned memory.
      if (own.name == "pin_memory" && d.builder.device() != Device::kCpu)
        return Value(d.random.Chance(weights::kFlagSet));
      return d.random.Pick(own.choices);
    };
  }
  for (const auto recipes : {TensorRecipes(), IndexRecipes(), ShapeRecipes(),
                             ScalarRecipes(), ModelRecipes()}) {
    const auto found =
        std::ranges::find(recipes, param.recipe, &NamedRecipe::name);
    if (found != recipes.end()) return found->draw;
  }
  throw std::logic_error("no recipe " + param.recipe);
}

Recipe RecipeOf(const Op& op, size_t param) {
  static const auto kRecipes = [] {
    std::vector<std::vector<Recipe>> recipes;
    for (const Op& each : AllOps()) {
      std::vector<Recipe>& row = recipes.emplace_back();
      for (const Param& p : each.params) row.push_back(FindRecipe(p));
    }
    return recipes;
  }();
  return kRecipes[op.index][param];
}

double ChanceOfPassing(const Builder& builder, const Statement& statement,
                       const Param& param) {
  if (!param.optional) return 1;
  const bool device = param.name == "device";
  // Without a device a new tensor is on the CPU, where it meets little else.
  if (device && builder.device() != Device::kCpu) return 1 - weights::kHost;
  if (param.recipe.ends_with("bias") ||
      (param.name == "memory_format" &&
       builder.swarm().Has(Feature::kMemoryFormats)))
    return weights::kTellingArgument;
  if (param.name == "max" && (statement.Arg("min").Equals(Word::kNone) ||
                              statement.Arg("min").Is<Absent>()))
    return 1;
  if (device || param.name == "dtype" || param.name == "start" ||
      param.name == "end" || param.name == "min") {
    return weights::kTellingArgument;
  }
  if (!builder.swarm().Has(Feature::kOptionalArguments)) return 0;
  // One choice changes nothing but the call's form.
  const bool dull = param.aten_only || param.choices.size() == 1;
  return weights::kOptionalArgument * (dull ? weights::kOptionalArgument : 1);
}

// A flag holds for a run of statements, so each depends on the one before.
bool InRun(Builder& builder, Feature feature, bool Statement::* flag) {
  const std::vector<Statement>& earlier = builder.program().statements;
  const bool inside = !earlier.empty() && earlier.back().*flag;
  return builder.swarm().Has(feature) &&
         builder.random().Chance(inside ? 1 - weights::kLeaveBlock
                                        : weights::kEnterBlock);
}

bool NeedsNoGrad(const Builder& builder, const Statement& statement) {
  bool grad = false;
  ForEachOperand(statement, [&](Var var) {
    grad = grad || builder.Info(var).requires_grad;
  });
  const bool to_source =
      Subject(statement) && builder.Info(*Subject(statement)).requires_grad;
  // The machine rejects a write that autograd cannot record.
  const bool is_recorded = to_source &&
                           builder.swarm().Has(Feature::kGradients) &&
                           !builder.random().Chance(weights::kUnrecordedWrite);
  return statement.op->Writes() &&
         ((to_source && !is_recorded) ||
          (grad && statement.op->family == Family::kOut));
}

}  // namespace

bool DrawArgument(Builder& builder, Statement& statement, size_t param) {
  statement.args[param] = Absent();
  const Draft draft{builder, statement, param};
  Value value = RecipeOf(*statement.op, param)(draft);
  const bool is_aten = !statement.op->Has(kPythonOnly) ||
                       statement.op->family == Family::kCreate;
  if (is_aten &&
      draft.Wants(Feature::kEdgeValues, builder.swarm().other_class()))
    value = OfAnotherClass(draft, std::move(value));
  statement.args[param] = std::move(value);
  return !statement.args[param].Is<Absent>();
}

bool DrawMissingArguments(Builder& builder, Statement& statement) {
  for (size_t i = 0; i < statement.args.size(); ++i) {
    if (!statement.args[i].Is<Absent>()) continue;
    const double chance =
        ChanceOfPassing(builder, statement, statement.op->params[i]);
    if (builder.random().Chance(chance) && !DrawArgument(builder, statement, i))
      return false;
  }
  return true;
}

void DrawSpelling(Builder& builder, Statement& statement) {
  Random& random = builder.random();
  const Op& op = *statement.op;
  statement.spelling = 0;
  if (builder.swarm().Has(Feature::kSpellings) &&
      random.Chance(weights::kOtherSpelling)) {
    const size_t drawn = random.Below(op.spellings.size());
    if (op.spellings[drawn].name != "aten" ||
        random.Chance(weights::kAtenSpelling)) {
      statement.spelling = drawn;
    }
  }
  RepairSpelling(statement);
  statement.keywords = builder.swarm().Has(Feature::kKeywords) &&
                       random.Chance(weights::kKeywords);
}

bool AppendRandom(Builder& builder, const Op& op, Value subject) {
  if (op.MarksBlock()) return AppendBlock(builder, op);
  Random& random = builder.random();
  const Builder::Mark mark = builder.mark();
  Statement statement{.op = &op, .args = List(op.params.size())};
  statement.args[0] = std::move(subject);
  bool drawn = DrawMissingArguments(builder, statement);
  if (drawn) {
    const bool returns =
        op.family != Family::kForeach && op.spellings[0].is_expression;
    if (!op.Has(kNoResult) &&
        (!op.Writes() || (returns && random.Chance(weights::kNameWrite)))) {
      statement.result = builder.NewVar();
    }
    if (op.Has(kPicks)) statement.pick = random.OneOf({0, 0, -1, -1, 1});
    DrawSpelling(builder, statement);
    statement.submodule =
        InRun(builder, Feature::kSubmodules, &Statement::submodule) &&
        op.family != Family::kState && !builder.machine().InBody();
    statement.no_grad = InRun(builder, Feature::kNoGrad, &Statement::no_grad) ||
                        NeedsNoGrad(builder, statement);
    drawn = builder.Append(std::move(statement), /*must_matter=*/true);
  }
  if (!drawn) builder.Rewind(mark);
  return drawn;
}

void Grow(Builder& builder, size_t length) {
  static const Op& kOverridden = OpNamed("overridden");
  Random& random = builder.random();
  const bool overrides = Overrides(builder.program().flavor);
  for (size_t draws = length * weights::kDrawsPerStatement;
       draws > 0 && builder.program().statements.size() < length; --draws) {
    if (builder.swarm().Has(Feature::kNearTwins) &&
        random.Chance(weights::kTwinsNext)) {
      AppendTwins(builder);
      continue;
    }
    const Op& op = overrides && random.Chance(weights::kOverriddenOp)
                       ? kOverridden
                       : builder.swarm().PickOp(random);
    // The feature can be switched off after the swarm has drawn its ops.
    if (op.family != Family::kSubclass || overrides ||
        builder.swarm().Has(Feature::kSubclass))
      AppendRandom(builder, op);
  }
}

}  // namespace xf
