#include "src/generate/twins.h"

#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "src/generate/statements.h"
#include "src/program/edit.h"

namespace xf {
namespace {

// In Python these are all equal, and hash alike.
Value InSomeType(double number, Random& random) {
  std::vector<Value> forms = {number};
  if (number == 0) forms.emplace_back(-0.0);
  if (number == 0 || number == 1) forms.emplace_back(number == 1);
  if (std::abs(number) < 0x1p53 && number == std::floor(number))
    forms.emplace_back(static_cast<int64_t>(number));
  return random.Pick(forms);
}

// Returns whether the statement has such an argument.
template <typename Change>
bool ChangeNumber(Statement& statement, Random& random, Change change) {
  std::vector<Value*> numbers;
  for (Value& arg : statement.args) {
    ForEachLeaf(arg, [&](Value& leaf) {
      if (leaf.IsNumber()) numbers.push_back(&leaf);
    });
  }
  if (numbers.empty()) return false;
  Value& number = *random.Pick(numbers);
  number = InSomeType(change(number.Number()), random);
  return true;
}

bool WithAnotherType(Builder& builder, Statement& twin) {
  const List before = twin.args;
  return ChangeNumber(twin, builder.random(), std::identity()) &&
         twin.args != before;
}

bool WithAnotherArgument(Builder& builder, Statement& twin) {
  const size_t param = builder.random().Below(twin.args.size());
  const Value before = std::exchange(twin.args[param], Absent());
  if (twin.op->params[param].optional && !before.Is<Absent>() &&
      builder.random().Chance(weights::kDropArgument))
    return true;
  return DrawArgument(builder, twin, param) && twin.args[param] != before;
}

bool WithSwappedOperands(Builder& /*builder*/, Statement& twin) {
  if (twin.args.size() < 2 || !twin.args[0].Is<Var>() ||
      !twin.args[1].Is<Var>())
    return false;
  std::swap(twin.args[0], twin.args[1]);
  return true;
}

bool WithNeutralNumber(Builder& builder, Statement& twin) {
  return ChangeNumber(twin, builder.random(), [&](double /*number*/) {
    return builder.random().OneOf({0.0, 1.0});
  });
}

// The op takes its own result, and where it can, goes back to the dtype or the
// shape of its first operand.
bool OnItsResult(Builder& builder, Statement& twin) {
  const std::optional<Var> subject = Subject(twin);
  if (!subject || !twin.result || !twin.args[0].Is<Var>()) return false;
  const TensorInfo& first = builder.Info(*subject);
  twin.args[0] = *twin.result;
  for (size_t i = 1; i < twin.args.size(); ++i) {
    const std::string& name = twin.op->params[i].name;
    if (name == "dtype") twin.args[i] = first.dtype;
    if (name == "size" || name == "shape") twin.args[i] = ToList(first.sizes);
  }
  return builder.random().Chance(weights::kSameArguments) ||
         ChangeNumber(twin, builder.random(), std::negate());
}

// Some op reads the result beside another view of it, so it must not be done in
// place.
bool OnTwoViews(Builder& builder, Statement& twin) {
  if (!twin.result) return false;
  const Var base = *twin.result;
  const std::optional<Var> subject = Subject(twin);
  if (subject && builder.Info(*subject).storage == builder.Info(base).storage)
    return false;
  const auto pick = [&](auto suits) -> const Op& {
    for (;;) {
      const Op& op = builder.random().Pick(AllOps());
      if (!op.NeedsItsPart() && suits(op)) return op;
    }
  };
  const Op& view =
      pick([](const Op& op) { return op.family == Family::kView; });
  if (!AppendRandom(builder, view, base)) return false;
  const Var other = *builder.program().statements.back().result;
  if (builder.Info(other).sizes == builder.Info(base).sizes &&
      builder.Info(other).strides == builder.Info(base).strides)
    return false;
  const Op& op = pick([](const Op& op) {
    return op.family == Family::kCompute && op.FindParam("other") == 1 &&
           !op.name.ends_with("Scalar");
  });
  twin = {.op = &op, .args = List(op.params.size())};
  twin.args[0] = base;
  twin.args[1] = other;
  return DrawMissingArguments(builder, twin);
}

bool Unchanged(Builder& /*builder*/, Statement& /*twin*/) { return true; }

using Way = bool (*)(Builder&, Statement&);

bool AppendTwinOf(Builder& builder, Statement twin, Way way) {
  bool is_usable = twin.op->family < Family::kState && !twin.args.empty() &&
                   (!twin.result || builder.machine().IsUsable(*twin.result));
  ForEachOperand(twin, [&](Var var) {
    is_usable = is_usable && builder.machine().IsUsable(var);
  });
  if (!is_usable || !way(builder, twin)) return false;
  if (twin.result || !twin.op->Writes()) twin.result = builder.NewVar();
  RepairSpelling(twin);
  return builder.Append(std::move(twin));
}

}  // namespace

// The way is chosen first, since otherwise the easiest would be most of them.
bool AppendTwins(Builder& builder) {
  constexpr std::array kWays = {
      WithAnotherType,   WithAnotherArgument, WithSwappedOperands,
      WithNeutralNumber, OnItsResult,         OnTwoViews,
      Unchanged};
  static_assert(kWays.size() == weights::kTwin.size());
  Random& random = builder.random();
  const Way way = kWays[random.Weighted(weights::kTwin)];
  for (int attempt = 0; attempt < weights::kTwinAttempts; ++attempt) {
    const Builder::Mark mark = builder.mark();
    const Op& op = builder.swarm().PickOp(random);
    if (op.family == Family::kSubclass || op.family >= Family::kState ||
        !AppendRandom(builder, op))
      continue;
    if (AppendTwinOf(builder, builder.program().statements.back(), way))
      return true;
    builder.Undo(mark);
  }
  return false;
}

}  // namespace xf
