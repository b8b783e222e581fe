#include "src/generate/bodies.h"

#include "src/generate/draft.h"
#include "src/generate/statements.h"
#include "src/program/blocks.h"

namespace xf {
namespace {

constexpr int kWriteAttempts = 3;

void GrowBy(Builder& builder, int64_t fewest, int64_t most) {
  Grow(builder, builder.program().statements.size() +
                    builder.random().Between(fewest, most));
}

bool IsPlain(const TensorInfo& info) {
  return !info.requires_grad && !info.subclass && !info.from_data &&
         info.count > 0;
}

Value PickPlain(Builder& builder) {
  const std::optional<Var> var = builder.Pick(IsPlain);
  return var ? Value(*var) : Value();
}

Value DenseCopy(Builder& builder, const Value& tensor) {
  const bool is_dense =
      tensor.Is<Var>() &&
      builder.Info(*tensor.As<Var>()).strides ==
          ContiguousStrides(builder.Info(*tensor.As<Var>()).sizes);
  return builder.Emit(
      "clone", is_dense ? List{tensor} : List{tensor, Word::kContiguousFormat});
}

// Returns a tensor that is like `own`, and that the body's statements reach.
Value GrowToward(Builder& builder, const Value& own) {
  if (!own.Is<Var>()) return {};
  GrowBy(builder, 0, 2);
  const TensorInfo model = builder.Info(*own.As<Var>());
  if (builder.random().Chance(weights::kReturnLocal)) {
    const auto is_alike = [&](const TensorInfo& info) {
      return info.storage > model.storage && info.dtype == model.dtype &&
             info.sizes == model.sizes && info.strides == model.strides &&
             info.host == model.host;
    };
    if (const auto local = builder.Pick(is_alike, /*to_write=*/true))
      return *local;
  }
  for (int i = 0; i < kWriteAttempts; ++i) {
    if (AppendRandom(builder,
                     OpNamed(builder.random().OneOf(
                         {"add_.Tensor", "add_.Tensor", "copy_", "setitem"})),
                     own))
      break;
  }
  return own;
}

// A function may write only to its own tensors, so it begins with a copy.
Value Function(Builder& builder, const Value& start) {
  return GrowToward(builder, DenseCopy(builder, start));
}

bool Close(Builder& builder, List args) {
  return builder.Emit("end", std::move(args)).Is<Var>();
}

bool FinishRegion(Builder& builder, const Statement& opener) {
  if (!builder.Append(opener)) return false;
  const size_t empty = builder.program().statements.size();
  if (opener.op->name == "autocast" &&
      builder.random().Chance(weights::kCastLayer))
    AppendRandom(
        builder,
        OpNamed(builder.random().OneOf({"linear", "matmul", "conv1d"})));
  GrowBy(builder, 1, 3);
  return builder.program().statements.size() > empty &&
         builder.Append({.op = &OpNamed("end"), .args = List(2)});
}

bool FinishCond(Builder& builder, const Statement& opener) {
  const Value start = PickPlain(builder);
  return builder.Append(opener) &&
         builder.Emit("else", {Function(builder, start)}).Equals(true) &&
         Close(builder, {Function(builder, start)});
}

bool FinishLoop(Builder& builder, const Statement& opener) {
  const Op& op = *opener.op;
  if (!op.Has(kCarries))
    return builder.Append(opener) &&
           Close(builder, {Function(builder, opener.result.value_or(Var()))});
  const bool is_function = OpensFunction(op);
  Value init = op.Has(kRank1)
                   ? builder.Emit("select.int",
                                  {opener.args[0], int64_t{0}, int64_t{-1}})
                   : PickPlain(builder);
  if (is_function) init = DenseCopy(builder, init);
  if (!builder.Append(opener)) return false;
  const Value carried = builder.Emit("carry", {init});
  List end = {is_function ? Function(builder, carried)
                          : GrowToward(builder, carried)};
  if (op.Has(kRank1) && builder.random().Below(2) == 0) end.emplace_back(true);
  return Close(builder, std::move(end));
}

bool Finish(Builder& builder, const Statement& opener) {
  if (opener.op->family == Family::kRegion)
    return FinishRegion(builder, opener);
  return opener.op->name == "cond" ? FinishCond(builder, opener)
                                   : FinishLoop(builder, opener);
}

}  // namespace

bool AppendBlock(Builder& builder, const Op& op) {
  if (op.ContinuesBlock() ||
      builder.machine().BlockDepth() >= weights::kDeepestBlock)
    return false;
  const Builder::Mark mark = builder.mark();
  Statement opener{.op = &op, .args = List(op.params.size())};
  if (!op.Has(kNoResult)) opener.result = builder.NewVar();
  if (DrawMissingArguments(builder, opener)) {
    opener.spelling = builder.random().Below(op.spellings.size());
    if (Finish(builder, opener)) return true;
  }
  builder.Undo(mark);
  return false;
}

}  // namespace xf
