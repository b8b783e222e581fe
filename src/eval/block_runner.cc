#include "src/eval/block_runner.h"

#include <ATen/ops/full.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <ranges>

#include "src/eval/elements.h"
#include "src/program/blocks.h"

namespace xf {
namespace {

constexpr int64_t kMostRounds = 16;
// A repeated statement counts as its result's elements, and at least as this.
constexpr int64_t kLeastWork = 4096;
constexpr int64_t kMostWork = 32 * kMaxElements;

void Require(bool holds, const char* rule) {
  if (!holds) throw BrokenRule(rule);
}

bool IsDense(const at::Tensor& tensor) {
  return tensor.storage_offset() == 0 &&
         tensor.strides() == ContiguousStrides(tensor.sizes().vec());
}

void RequireAlike(const at::Tensor& a, const at::Tensor& b) {
  Require(a.sizes() == b.sizes() && a.dtype() == b.dtype() &&
              a.device() == b.device(),
          "branches and rounds must agree in shape, dtype and device");
}

}  // namespace

bool BlockRunner::InFunction() const {
  return std::ranges::any_of(blocks_, [](const Block& block) {
    return OpensFunction(*block.opener.op);
  });
}

bool BlockRunner::InBody() const {
  return std::ranges::any_of(blocks_, [](const Block& block) {
    return block.opener.op->family == Family::kControl;
  });
}

bool BlockRunner::MixesAutocasts() const {
  const Value* dtype = nullptr;
  return std::ranges::any_of(blocks_, [&](const Block& block) {
    if (block.opener.op->name != "autocast") return false;
    if (dtype == nullptr) dtype = block.opener.args.data();
    return *dtype != block.opener.args[0];
  });
}

bool BlockRunner::IsOuter(const Block& block, Var var) const {
  return OpensFunction(*block.opener.op) &&
         (host_.Info(var).storage < block.first_own_storage ||
          storages_.Of(environment_[var]).sources > 0);
}

bool BlockRunner::MayWrite(Var var) const {
  return std::ranges::none_of(
      blocks_, [&](const Block& block) { return IsOuter(block, var); });
}

void BlockRunner::Admit(const Statement& statement, const Rules& rules) {
  const Op& op = *statement.op;
  if (!hidden_.empty()) {
    ForEachOperand(statement, [&](Var var) {
      Require(IsInScope(var),
              "it uses a result from inside a block that has ended");
    });
  }
  Require(!op.MarksBlock() || !(statement.no_grad || statement.submodule),
          "a marker takes no flags");
  if (blocks_.empty()) return;
  const bool awaits_carry =
      blocks_.back().opener.op->Has(kCarries) && !blocks_.back().carry;
  Require(awaits_carry == (op.name == "carry"),
          "`carry` must come first in a loop or a submodule, and only there");
  Require(!InBody() || !(statement.submodule || op.family == Family::kState ||
                         op.name == "submodule"),
          "submodules and assignments stay outside functions and submodules");
  for (const Rules::Operand& operand : rules.operands()) {
    Require(operand.access < Access::kUpdate || MayWrite(operand.var),
            "a function writes to a tensor from outside it");
    // A cached cast of a parameter would miss the write.
    Require(operand.access < Access::kUpdate || !environment_.modes.autocast ||
                !operand.tensor.requires_grad(),
            "it writes to a tensor that requires grad under autocast");
    Require(!operand.tensor.requires_grad() || !MixesAutocasts(),
            "autocast caches one cast of a parameter, whatever the dtype");
    Require(!environment_.modes.inference || !host_.Info(operand.var).subclass,
            "a subclass stays outside inference mode");
  }
  if (!InFunction()) return;
  // Both branches run here, and only one does in Python.
  Require(op.math != Math::kDraws, "a function draws no random numbers");
  ForEachOperand(statement, [&](Var var) {
    const TensorInfo& info = host_.Info(var);
    Require(!info.requires_grad && !info.subclass &&
                !environment_[var].is_inference(),
            "a function takes only plain tensors");
    for (Block& block : blocks_) {
      if (!IsOuter(block, var) || block.repeating) continue;
      const auto defines = [&](const Statement& each) {
        return each.result == var;
      };
      const bool is_own = defines(block.opener) ||
                          (block.carry && defines(*block.carry)) ||
                          std::ranges::any_of(block.body, defines);
      Require(
          is_own ||
              block.outer.try_emplace(info.storage, var).first->second == var,
          "a function reaches one storage through two tensors");
    }
  });
}

void BlockRunner::Note(const Statement& statement) {
  if (statement.result && !hidden_.empty()) hidden_.erase(*statement.result);
  const bool is_part =
      (statement.op->Has(kOpens) || statement.op->name == "carry");
  for (Block& block :
       blocks_ | std::views::reverse | std::views::drop(is_part ? 1 : 0)) {
    if (block.repeating) break;
    block.body.push_back(statement);
  }
}

void BlockRunner::Mark(const Statement& marker) {
  const Op& op = *marker.op;
  if (!op.ContinuesBlock()) return Open(marker);
  Require(Depth() > 0, "no block is open");
  if (!op.Has(kCloses)) return Carry(marker);
  if (!op.Has(kOpens)) return Close(marker);
  Require(blocks_.back().opener.op->name == "cond" &&
              !blocks_.back().first_branch.defined(),
          "`else` comes once in a `cond`");
  blocks_.back().first_branch = Returned(marker);
  HideLocals();
}

void BlockRunner::OpenRegion(const Statement& opener) {
  Modes& modes = environment_.modes;
  const Value& argument = opener.args[0];
  if (opener.op->name == "autocast") {
    const Value& enabled = opener.args[1];
    Require((argument.Equals(DType::kFloat16) ||
             argument.Equals(DType::kBFloat16)) &&
                (enabled.Is<bool>() || enabled.Is<Absent>()),
            "autocast takes a 16-bit float dtype, and true or false");
    modes.autocast = enabled.Equals(false)
                         ? std::nullopt
                         : std::optional(*argument.As<DType>());
  } else if (opener.op->name == "grad_mode") {
    Require(argument.Is<bool>(), "a grad mode is true or false");
    modes.grad = argument.Equals(true);
  } else {
    Require(argument.Equals(true) && !InFunction(),
            "inference mode is only switched on, and outside functions");
    modes.inference = true;
    modes.grad = false;
  }
}

int64_t BlockRunner::Rounds(const Statement& opener) const {
  const Value& argument = opener.args[0];
  if (opener.op->Has(kRank1)) return environment_.TensorOf(argument).size(0);
  const Var* limit = argument.As<Var>();
  Require(
      limit != nullptr
          ? OpensFunction(*opener.op) && environment_[*limit].dim() == 0
          : argument.Is<int64_t>(),
      "a count is a whole number, or for a loop a tensor with no dimensions");
  return environment_.IntegerOf(
      limit != nullptr ? Property{*limit, Property::What::kItem} : argument);
}

void BlockRunner::Open(const Statement& opener) {
  const Op& op = *opener.op;
  Require(opener.result || op.Has(kNoResult), "its result needs a name");
  Require(!OpensFunction(op) || !environment_.modes.inference,
          "a function stays outside inference mode");
  blocks_.push_back({.opener = opener, .outer_modes = environment_.modes});
  if (op.family == Family::kRegion) return OpenRegion(opener);
  if (const Var* operand = opener.args[0].As<Var>()) {
    const TensorInfo& info = host_.Info(*operand);
    Require(!info.requires_grad && !info.subclass && !info.from_data &&
                !environment_[*operand].is_inference(),
            "a function takes only plain tensors");
    // The body gets the rows, and so may not reach them in any other way.
    blocks_.back().outer[info.storage] = op.Has(kRank1) ? Var() : *operand;
  }
  if (op.name == "cond") {
    const at::Tensor& pred = environment_.TensorOf(opener.args[0]);
    Require(pred.scalar_type() == c10::kBool && pred.numel() == 1,
            "a predicate is one bool");
  } else {
    const int64_t rounds = Rounds(opener);
    Require(rounds <= kMostRounds && (rounds > 0 || op.name == "while_loop"),
            "a block has 1 to 16 rounds, or for while_loop none");
  }
  BeginRound(0, {});
}

void BlockRunner::Carry(const Statement& carry) {
  Block& block = blocks_.back();
  Require(carry.result.has_value(), "its result needs a name");
  const at::Tensor init = environment_.TensorOf(carry.args[0]);
  const TensorInfo& info = host_.Info(*carry.args[0].As<Var>());
  Require(!info.subclass, "a subclass is not carried");
  if (OpensFunction(*block.opener.op)) {
    Require(IsDense(init) && !info.from_data &&
                block.opener.result != *carry.args[0].As<Var>() &&
                block.opener.args[0] != carry.args[0],
            "a loop carries a contiguous tensor of its own");
    block.outer[info.storage] = Var();
  }
  block.carry = carry;
  BeginRound(0, init);
}

void BlockRunner::BeginRound(int64_t round, const at::Tensor& carried) {
  Block& block = blocks_.back();
  if (const std::optional<Var> own = block.opener.result) {
    host_.Define(
        *own,
        block.opener.op->Has(kRank1)
            ? environment_.TensorOf(block.opener.args[0]).select(0, round)
            : at::full({}, round,
                       at::dtype(c10::kLong).device(environment_.device)));
    hidden_.erase(*own);
  }
  if (block.carry && block.carry->result) {
    host_.Define(*block.carry->result, carried);
    hidden_.erase(*block.carry->result);
  }
  block.first_own_storage = storages_.size();
}

at::Tensor BlockRunner::Returned(const Statement& marker) {
  const at::Tensor& value = environment_.TensorOf(marker.args[0]);
  const Var var = *marker.args[0].As<Var>();
  Require(storages_.IsSet(value) && !host_.Info(var).subclass,
          "a block returns a plain, initialised tensor");
  if (OpensFunction(*blocks_.back().opener.op)) {
    Require(!IsOuter(blocks_.back(), var) && IsDense(value) &&
                !host_.Info(var).from_data && !IsLazyView(value) &&
                !storages_.Of(value).punned,
            "a function returns a contiguous tensor of its own");
    Require(host_.Info(var).dtype < DType::kUInt16 || value.is_complex(),
            "loops lack kernels for that dtype");
  }
  return value;
}

at::Tensor BlockRunner::FinishLoop(const Statement& end) {
  const Block first = blocks_.back();
  blocks_.back().repeating = true;
  const int64_t rounds = Rounds(first.opener);
  const bool is_function = OpensFunction(*first.opener.op);
  std::vector<at::Tensor> results = {Returned(end)};
  if (first.carry && is_function)
    RequireAlike(results[0], environment_.TensorOf(first.carry->args[0]));
  for (int64_t round = 1; round < rounds; ++round) {
    BeginRound(round, results.back());
    for (const Statement& statement : first.body) {
      host_.Repeat(statement);
      work_ +=
          std::max(kLeastWork,
                   statement.result ? host_.Info(*statement.result).count : 0);
      Require(work_ <= kMostWork,
              "its loops are over the limit on repeated work");
    }
    results.push_back(Returned(end));
    if (is_function) RequireAlike(results[0], results.back());
  }
  if (!is_function) return results.back();
  if (first.carry && rounds <= 0)
    results = {environment_.TensorOf(first.carry->args[0])};
  const bool stacks = !first.carry || end.args[1].Equals(true);
  // Python may return the stack as a view, which cannot be detached in place.
  at::Tensor result =
      stacks ? at::stack(results).alias() : results.back().clone();
  Require(WithinLimits(result.sizes()),
          "its result is over the limit on elements or dimensions");
  for (const at::Tensor& each : results) {
    const double error = storages_.Of(each).error;
    storages_.Of(result).error = std::max(storages_.Of(result).error, error);
    storages_.Of(result).drawn |= storages_.Of(each).drawn;
  }
  return result;
}

void BlockRunner::Close(const Statement& end) {
  const Statement opener = blocks_.back().opener;
  const bool is_region = opener.op->family == Family::kRegion;
  Require(is_region ? end.args[0].Is<Absent>() && !end.result
                    : end.result.has_value(),
          "the end of a region has no value, and any other needs a name");
  Require(end.args[1].Is<Absent>() ||
              (opener.op->name == "scan" && end.args[1].Equals(true)),
          "only a scan is stacked");
  at::Tensor result;
  if (opener.op->name == "cond") {
    const at::Tensor first = blocks_.back().first_branch;
    Require(first.defined(), "a `cond` needs an `else`");
    RequireAlike(first, result = Returned(end));
    if (environment_.TensorOf(opener.args[0]).item<bool>()) result = first;
  } else if (!is_region) {
    result = FinishLoop(end);
  }
  if (!is_region) HideLocals();
  environment_.modes = blocks_.back().outer_modes;
  blocks_.pop_back();
  if (end.result) host_.Define(*end.result, std::move(result));
}

void BlockRunner::HideLocals() {
  const Block& block = blocks_.back();
  const auto hide = [&](const Statement& statement) {
    if (statement.result) hidden_.insert(*statement.result);
  };
  hide(block.opener);
  if (block.carry) hide(*block.carry);
  std::ranges::for_each(block.body, hide);
}

}  // namespace xf
