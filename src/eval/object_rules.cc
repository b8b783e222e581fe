#include "src/eval/object_rules.h"

#include <algorithm>

#include "src/eval/elements.h"

namespace xf {

bool ObjectRules::IsState(const TensorInfo& info) const {
  return std::ranges::any_of(
      state, [&](Var var) { return Info(var).identity == info.identity; });
}

const char* ObjectRules::CheckNumbers(const Statement& statement) const {
  bool misused = false;
  for (const Value& arg : statement.args) {
    ForEachLeaf(arg, [&](const Value& leaf) {
      if (leaf.ItemOf() == nullptr)
        ForEachVar(
            leaf, [&](Var var) { misused = misused || numbers.contains(var); });
    });
  }
  return misused ? "it takes a Python number for a tensor" : nullptr;
}

const char* ObjectRules::CheckAssignment(const Statement& statement,
                                         const Rules& rules) const {
  const Op& op = *statement.op;
  if (statement.submodule) return "an assignment stays outside submodules";
  if (!op.Has(kNoResult) && !statement.result) return "its result needs a name";
  if (!std::ranges::all_of(statement.args, &Value::Is<Var>))
    return "an assignment takes tensors";
  if (op.name != "hold" && (rules.RequiresGrad() || has_subclass))
    return "it keeps a subclass, or a tensor that requires grad";
  const auto is_kept = [&](const Source& source) {
    return source.role == Role::kParameter &&
           Info(source.var).identity ==
               Info(rules.operands().back().var).identity;
  };
  if (std::ranges::any_of(program.sources, is_kept))
    return "a parameter cannot take the place of a buffer";
  if (op.name != "rebind") return nullptr;
  const Source* slot = program.FindSource(rules.operands()[0].var);
  const bool is_slot =
      slot != nullptr &&
      (slot->IsState() ? slot->role != Role::kParameter
                       : slot->passing == Passing::kInDict ||
                             slot->passing == Passing::kInList);
  return is_slot ? nullptr
                 : "only a buffer, an attribute or an item of a container is "
                   "rebound";
}

const char* ObjectRules::CheckObjects(const Statement& statement,
                                      const Rules& rules) const {
  const Op& op = *statement.op;
  if (rules.operands().empty()) return nullptr;
  const TensorInfo& self = Info(rules.operands()[0].var);
  const bool rebinds =
      op.family == Family::kMetadata || op.family == Family::kOut;
  const bool makes_subclass = op.name == "make_subclass";
  // Python wraps results in new subclass objects, so names that share a
  // tensor here would not share its metadata there.
  if (op.family == Family::kMetadata ? has_subclass
                                     : makes_subclass && reshaped) {
    return "it mixes tensor subclasses with in-place metadata ops";
  }
  if (program.flavor == Flavor::kWrapper && (makes_subclass || has_subclass) &&
      (makes_subclass || rebinds || op.Has(kRestrides))) {
    return "a wrapper subclass has no storage of its own to address";
  }
  if (program.flavor == Flavor::kWrapper && has_subclass &&
      op.Has(kConjugates) && rules.operands()[0].tensor.is_complex())
    return "a wrapper subclass does not know that its tensor is a conjugate";
  if (op.Writes() && !statement.no_grad && rules.RequiresGrad()) {
    // Those wrappers are views, in which autograd forbids some writes.
    if (has_subclass)
      return "it mixes tensor subclasses with writes that autograd records";
    if (op.Has(kPythonOnly) && !IsFloat(self.dtype))
      return "it assigns a tensor that requires grad to integers, which only "
             "some devices allow";
  }
  // `self.b += x` stores what the operator returns, which a subclass rewraps.
  const bool assigns = op.family == Family::kInPlace &&
                       !op.spellings[statement.spelling].is_expression;
  if (assigns && has_subclass && rules.operands().size() > 1 && IsState(self))
    return "it may rebind module state to a tensor subclass";
  if (op.name == "overridden" &&
      !(self.subclass && Overrides(program.flavor))) {
    return "its operand's class overrides nothing";
  }
  if (op.family != Family::kMetadata) return nullptr;
  if (op.Stem() == "set_" &&
      Info(rules.operands().back().var).dtype != self.dtype)
    return "it sets a tensor to one of another dtype";
  return IsState(self) ? "it changes the metadata of module state, which the "
                         "second call would see"
                       : nullptr;
}

const char* ObjectRules::Check(const Statement& statement,
                               const Rules& rules) const {
  const Op& op = *statement.op;
  if (const char* broken = numbers.empty() ? nullptr : CheckNumbers(statement))
    return broken;
  if (op.family == Family::kState) return CheckAssignment(statement, rules);
  if (op.family == Family::kCustom && (rules.RequiresGrad() || has_subclass))
    return "a custom op has no rule for autograd or for subclasses";
  const auto is_lazy = [](const Rules::Operand& operand) {
    return IsLazyView(operand.tensor);
  };
  if (op.family == Family::kCustom &&
      std::ranges::any_of(rules.operands(), is_lazy))
    return "a custom op has no rule for conjugate or negative views";
  return CheckObjects(statement, rules);
}

}  // namespace xf
