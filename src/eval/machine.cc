#include "src/eval/machine.h"

#include <ATen/ops/empty.h>
#include <c10/core/impl/LocalDispatchKeySet.h>
#include <c10/util/flat_hash_map.h>

#include <algorithm>

#include "src/base/text.h"
#include "src/eval/elements.h"
#include "src/eval/memory.h"
#include "src/eval/observe.h"
#include "src/eval/rules.h"

namespace xf {
namespace {

constexpr int kUsualVars = 24;

bool RequiresGrad(const Rules& rules) {
  return std::ranges::any_of(rules.operands(), [](const auto& operand) {
    return operand.tensor.requires_grad();
  });
}

// A write may also join autograd's graph, or resize an empty out tensor.
bool ChangesMoreThanBytes(const Statement& statement, const Rules& rules) {
  return RequiresGrad(rules) || (statement.op->family == Family::kOut &&
                                 rules.operands().back().tensor.numel() == 0);
}

}  // namespace

class Machine::Impl {
 public:
  Impl(const Program& program, Device device, bool autograd)
      : device(device),
        program_(program),
        environment_(device),
        skipped_keys_(
            autograd ? c10::DispatchKeySet()
                     : c10::autograd_dispatch_keyset_with_ADInplaceOrView) {
    const size_t room = std::max(program.VarCount(), kUsualVars);
    environment_.tensors.resize(room);
    infos_.resize(room);
    identities_.reserve(2 * room);
    PrepareLibTorch();
  }

  void BeginCall(int call) {
    call_ = call;
    for (const Source& source : program_.sources) {
      if (!source.IsState() || !IsBound(source.var)) Declare(source);
    }
  }

  void Declare(const Source& source) {
    const c10::impl::ExcludeDispatchKeyGuard skip(skipped_keys_);
    at::Tensor tensor = MakeSource(program_, source, call_, environment_);
    if (source.role == Role::kParameter) {
      tensor = tensor.detach().set_requires_grad(IsFloat(source.dtype));
    }
    Storages::Entry& entry = storages_.Of(tensor);
    ++entry.sources;
    entry.folded = entry.folded || HasSharedElements(tensor);
    Bind(source.var, std::move(tensor), source.subclass);
    if (source.IsState()) state_.push_back(source.var);
    has_subclass_ = has_subclass_ || source.subclass;
  }

  StepOutcome Step(const Statement& statement, StepInfo* info, bool may_idle) {
    const c10::impl::ExcludeDispatchKeyGuard skip(skipped_keys_);
    StepOutcome outcome;
    try {
      Rules rules(statement, environment_, storages_);
      const char* broken = CheckObjects(statement, rules);
      if (broken == nullptr) broken = rules.Before();
      if (broken != nullptr) return {.rejection = broken};
      if (info != nullptr) Describe(rules, *info);

      CopyWrittenBytes(rules, before_);
      outcome.spoiled = statement.op->Writes();
      at::Tensor result = Invoke(statement, environment_);
      broken = rules.After(result);
      if (broken == nullptr) broken = CheckPuns(rules, result);
      if (broken != nullptr) {
        outcome.rejection = broken;
        return outcome;
      }
      CopyWrittenBytes(rules, after_);
      const bool idle = !before_.empty() && before_ == after_;
      if (idle && !may_idle) {
        return {.rejection = "it is idle",
                .spoiled = ChangesMoreThanBytes(statement, rules),
                .idle = true};
      }
      Record(statement, rules, std::move(result));
      if (info != nullptr && statement.result)
        info->result = Info(*statement.result);
      return {.idle = idle};
    } catch (const c10::Error& error) {
      outcome.rejection = "PyTorch rejects it: " + OneLine(error.msg(), 200);
    } catch (const std::exception& error) {
      outcome.rejection = "PyTorch rejects it: " + OneLine(error.what(), 200);
    }
    return outcome;
  }

  std::optional<TensorInfo> ProbeOut(Statement statement, DType dtype) {
    const Var scratch{static_cast<int>(environment_.tensors.size())};
    c10::Device place = environment_.device;
    ForEachOperand(statement,
                   [&](Var var) { place = environment_[var].device(); });
    environment_.Bind(
        scratch, at::empty({0}, at::dtype(ToScalarType(dtype)).device(place)));
    statement.args.back() = scratch;
    statement.no_grad = true;
    std::optional<TensorInfo> info;
    try {
      ReadInfo(Invoke(statement, environment_), info.emplace());
    } catch (const std::exception&) {
      info.reset();
    }
    environment_.tensors.resize(scratch.id);
    return info;
  }

  const TensorInfo& Info(Var var) const { return infos_.at(var.id); }
  bool IsInitialised(Var var) { return storages_.IsSet(environment_[var]); }
  Call Observe() const { return ObserveCall(program_, environment_); }

  const Device device;
  bool mutated_shared = false;
  bool mutated_state = false;

 private:
  bool IsBound(Var var) const {
    return var.id < std::ssize(environment_.tensors) &&
           environment_[var].defined();
  }

  // In place, so that the second call allocates nothing.
  void ReadInfo(const at::Tensor& tensor, TensorInfo& info) {
    const auto identity = identities_.emplace(
        tensor.unsafeGetTensorImpl(), static_cast<int>(identities_.size()));
    info.dtype = FromScalarType(tensor.scalar_type());
    info.sizes.assign(tensor.sizes().begin(), tensor.sizes().end());
    info.strides.assign(tensor.strides().begin(), tensor.strides().end());
    info.offset = tensor.storage_offset();
    info.count = tensor.numel();
    info.storage = storages_.Id(tensor);
    info.identity = identity.first->second;
    info.contiguous = tensor.is_contiguous();
    info.overlapping = HasSharedElements(tensor);
    info.host = tensor.device() != environment_.device;
    info.requires_grad = tensor.requires_grad();
  }

  void Bind(Var var, at::Tensor tensor, bool subclass) {
    if (var.id >= std::ssize(infos_)) infos_.resize(var.id + 8);
    ReadInfo(tensor, infos_[var.id]);
    infos_[var.id].subclass = subclass;
    environment_.Bind(var, std::move(tensor));
  }

  void Describe(const Rules& rules, StepInfo& info) const {
    info = {};
    for (const Rules::Operand& operand : rules.operands()) {
      info.operands.push_back({operand.param, operand.var, Info(operand.var)});
    }
  }

  bool IsState(const TensorInfo& info) const {
    return std::ranges::any_of(
        state_, [&](Var var) { return Info(var).identity == info.identity; });
  }

  // Rules about tensors as Python objects, which the printed module relies on.
  const char* CheckObjects(const Statement& statement,
                           const Rules& rules) const {
    const Op& op = *statement.op;
    if (rules.operands().empty()) return nullptr;
    const TensorInfo& self = Info(rules.operands()[0].var);
    const bool rebinds =
        op.family == Family::kMetadata || op.family == Family::kOut;
    const bool makes_subclass = op.name == "make_subclass";
    // Python wraps results in new subclass objects, so names that share a
    // tensor here would not share its metadata there.
    if (op.family == Family::kMetadata ? has_subclass_
                                       : makes_subclass && reshaped_) {
      return "it mixes tensor subclasses with in-place metadata ops";
    }
    if (program_.flavor == Flavor::kWrapper &&
        (makes_subclass || has_subclass_) &&
        (makes_subclass || rebinds || op.Has(kRestrides))) {
      return "a wrapper subclass has no storage of its own to address";
    }
    if (op.Writes() && !statement.no_grad && RequiresGrad(rules)) {
      // Those wrappers are views, in which autograd forbids some writes.
      if (has_subclass_)
        return "it mixes tensor subclasses with writes that autograd records";
      if (op.Has(kPythonOnly) && !IsFloat(self.dtype))
        return "it assigns a tensor that requires grad to integers, which only "
               "some devices allow";
    }
    // `self.b += x` stores what the operator returns, which a subclass rewraps.
    const bool assigns = op.family == Family::kInPlace &&
                         !op.spellings[statement.spelling].is_expression;
    if (assigns && has_subclass_ && rules.operands().size() > 1 &&
        IsState(self))
      return "it may rebind module state to a tensor subclass";
    if (op.name == "overridden" &&
        !(self.subclass && Overrides(program_.flavor))) {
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

  // Empty if there is nothing to compare: no write, or one that initialises.
  void CopyWrittenBytes(const Rules& rules, std::string& bytes) {
    bytes.clear();
    for (const Rules::Operand& operand : rules.operands()) {
      if (operand.access != Access::kUpdate &&
          operand.access != Access::kOverwrite)
        continue;
      if (!storages_.Of(operand.tensor).unset.empty()) return bytes.clear();
      bytes.append(StorageBytes(operand.tensor)).push_back('.');
    }
  }

  const char* CheckPuns(const Rules& rules, const at::Tensor& result) {
    for (const Rules::Operand& operand : rules.operands()) {
      if (!storages_.Of(operand.tensor).punned) continue;
      const auto unstable = [&](const at::Tensor& tensor) {
        return tensor.defined() && tensor.is_alias_of(operand.tensor) &&
               !HasStableBits(tensor);
      };
      if (unstable(result) ||
          std::ranges::any_of(environment_.tensors, unstable)) {
        return "it reinterprets a zero, a NaN or a subnormal, whose bits may "
               "vary";
      }
    }
    return nullptr;
  }

  void Record(const Statement& statement, const Rules& rules,
              at::Tensor result) {
    const Op& op = *statement.op;
    for (const Rules::Operand& operand : rules.operands()) {
      if (operand.access < Access::kUpdate) continue;
      const int storage = Info(operand.var).storage;
      mutated_shared =
          mutated_shared || storages_.Of(operand.tensor).sources > 1;
      mutated_state =
          mutated_state || std::ranges::any_of(state_, [&](Var var) {
            return Info(var).storage == storage;
          });
      if (op.family != Family::kMetadata && op.family != Family::kOut) continue;
      for (size_t id = 0; id < environment_.tensors.size(); ++id) {
        const at::Tensor& tensor = environment_.tensors[id];
        if (tensor.is_same(operand.tensor)) ReadInfo(tensor, infos_[id]);
      }
    }
    reshaped_ = reshaped_ || op.family == Family::kMetadata;
    has_subclass_ = has_subclass_ || op.family == Family::kSubclass;
    if (!statement.result) return;
    // torch.as_tensor bypasses __torch_function__, so its copies are plain.
    const bool inherits = !rules.operands().empty() &&
                          Info(rules.operands()[0].var).subclass &&
                          op.spellings[statement.spelling].name != "as_tensor";
    Bind(*statement.result, std::move(result),
         inherits || op.family == Family::kSubclass);
  }

  const Program& program_;
  Environment environment_;
  const c10::DispatchKeySet skipped_keys_;
  Storages storages_;
  std::string before_;  // Scratch space for Step.
  std::string after_;
  std::vector<TensorInfo> infos_;  // By variable id.
  ska::flat_hash_map<const c10::TensorImpl*, int> identities_;
  std::vector<Var> state_;
  int call_ = 0;
  bool has_subclass_ = false;
  bool reshaped_ = false;
};

bool NeedsAutograd(const Source& source) {
  return source.role == Role::kParameter && IsFloat(source.dtype);
}

// Autograd knows which tensors are views, and refuses to detach those in place.
bool NeedsAutograd(const Statement& statement) {
  return statement.op->family == Family::kMetadata;
}

bool NeedsAutograd(const Program& program) {
  const auto needs = [](const auto& part) { return NeedsAutograd(part); };
  return std::ranges::any_of(program.sources, needs) ||
         std::ranges::any_of(program.statements, needs);
}

Machine::Machine(const Program& program, Device device, bool autograd)
    : impl_(std::make_unique<Impl>(program, device, autograd)) {}
Machine::Machine(Machine&&) noexcept = default;
Machine& Machine::operator=(Machine&&) noexcept = default;
Machine::~Machine() = default;

void Machine::BeginCall(int call) { impl_->BeginCall(call); }
void Machine::Declare(const Source& source) { impl_->Declare(source); }
StepOutcome Machine::Step(const Statement& statement, StepInfo* info) {
  return impl_->Step(statement, info, /*may_idle=*/true);
}
StepOutcome Machine::StepUnlessIdle(const Statement& statement) {
  return impl_->Step(statement, nullptr, /*may_idle=*/false);
}
std::optional<TensorInfo> Machine::ProbeOut(const Statement& statement,
                                            DType dtype) {
  return impl_->ProbeOut(statement, dtype);
}
const TensorInfo& Machine::Info(Var var) const { return impl_->Info(var); }
bool Machine::IsInitialised(Var var) const { return impl_->IsInitialised(var); }
Call Machine::Observe() const { return impl_->Observe(); }
Device Machine::device() const { return impl_->device; }
bool Machine::mutated_shared() const { return impl_->mutated_shared; }
bool Machine::mutated_state() const { return impl_->mutated_state; }

}  // namespace xf
