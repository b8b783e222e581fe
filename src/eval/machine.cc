#include "src/eval/machine.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <c10/core/impl/LocalDispatchKeySet.h>
#include <c10/util/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "src/base/text.h"
#include "src/eval/block_runner.h"
#include "src/eval/cuda_rules.h"
#include "src/eval/elements.h"
#include "src/eval/memory.h"
#include "src/eval/model_ops.h"
#include "src/eval/object_rules.h"
#include "src/eval/observe.h"
#include "src/eval/rules.h"

namespace xf {
namespace {

constexpr int kUsualVars = 24;
// The worker seeds its first call with this, and its second with the next.
constexpr int kSeed = 3;

// A write may also join autograd's graph, or resize an empty out tensor.
bool ChangesMoreThanBytes(const Statement& statement, const Rules& rules) {
  return rules.RequiresGrad() || (statement.op->family == Family::kOut &&
                                  rules.operands().back().tensor.numel() == 0);
}

}  // namespace

class Machine::Impl final : public BlockRunner::Host {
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
    call_ = call % 2;
    is_seeded_ = false;
    environment_.stored.reset();
    environment_.appended.clear();
    for (const Source& source : program_.sources) {
      if (!source.IsState() || !environment_.IsBound(source.var))
        Declare(source);
    }
  }

  void Declare(const Source& source) {
    const c10::impl::ExcludeDispatchKeyGuard skip(skipped_keys_);
    at::Tensor tensor = MakeSource(program_, source, call_, environment_);
    if ((source.role == Role::kParameter || source.grad) && !source.same)
      tensor = tensor.detach().set_requires_grad(source.RequiresGrad());
    Storages::Entry& entry = storages_.Of(tensor);
    // Two names for one piece of state are no two tensors that share a storage.
    if (!source.same || !source.IsState()) ++entry.sources;
    entry.folded = entry.folded || HasSharedElements(tensor);
    Bind(source.var, std::move(tensor), source.subclass);
    if (source.IsState()) objects_.state.push_back(source.var);
    if (source.number) objects_.numbers.insert(source.var);
    objects_.has_subclass = objects_.has_subclass || source.subclass;
  }

  StepOutcome Step(const Statement& statement, StepInfo* info, bool may_idle) {
    const c10::impl::ExcludeDispatchKeyGuard skip(skipped_keys_);
    StepOutcome outcome;
    try {
      Rules rules(statement, environment_, storages_);
      blocks.Admit(statement, rules);
      const char* broken = objects_.Check(statement, rules);
      if (broken == nullptr) broken = rules.Before();
      if (broken == nullptr && device == Device::kCuda) {
        broken = CheckForCuda(*statement.op, rules.values(),
                              environment_.modes.autocast.has_value());
      }
      if (broken != nullptr) return {.rejection = broken};
      if (info != nullptr) Describe(rules, *info);
      if (statement.op->MarksBlock()) {
        outcome.spoiled = true;
        blocks.Mark(statement);
        return Conclude(statement, info, {});
      }
      CopyWrittenBytes(rules, before_);
      outcome.spoiled =
          statement.op->Writes() || statement.op->math == Math::kRounds;
      if (statement.op->math == Math::kDraws &&
          !std::exchange(is_seeded_, true))
        at::Generator(at::detail::getDefaultCPUGenerator())
            .set_current_seed(kSeed + call_);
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
      return Conclude(statement, info, {.idle = idle});
    } catch (const BrokenRule& rule) {
      outcome.rejection = rule.what();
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

  void Repeat(const Statement& statement) override {
    const StepOutcome outcome = Step(statement, nullptr, /*may_idle=*/true);
    if (!outcome.ok())
      throw BrokenRule("in a later round, " + outcome.rejection);
  }

  void Define(Var var, at::Tensor tensor) override {
    Bind(var, std::move(tensor), /*subclass=*/false);
  }

  bool IsUsable(Var var) const {
    return blocks.IsInScope(var) && !objects_.numbers.contains(var);
  }

  const TensorInfo& Info(Var var) const override { return infos_.at(var.id); }
  bool IsInitialised(Var var) { return storages_.IsSet(environment_[var]); }
  Call Observe() { return ObserveCall(program_, environment_, &storages_); }

  const Device device;
  bool mutated_shared = false;
  bool mutated_state = false;
  BlockRunner blocks{*this, environment_, storages_};

 private:
  StepOutcome Conclude(const Statement& statement, StepInfo* info,
                       StepOutcome outcome) {
    blocks.Note(statement);
    if (info != nullptr && statement.result)
      info->result = Info(*statement.result);
    return outcome;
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
    infos_[var.id].from_data = false;
    environment_.Bind(var, std::move(tensor));
  }

  void Describe(const Rules& rules, StepInfo& info) const {
    info = {};
    for (const Rules::Operand& operand : rules.operands()) {
      info.operands.push_back({operand.param, operand.var, Info(operand.var)});
    }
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
          mutated_state || std::ranges::any_of(objects_.state, [&](Var var) {
            return Info(var).storage == storage;
          });
      // A write of what requires grad makes all aliases require it.
      for (size_t id = 0;
           rules.RequiresGrad() && id < environment_.tensors.size(); ++id) {
        if (environment_.tensors[id].defined())
          infos_[id].requires_grad = environment_.tensors[id].requires_grad();
      }
      if (op.family != Family::kMetadata && op.family != Family::kOut) continue;
      for (size_t id = 0; id < environment_.tensors.size(); ++id) {
        const at::Tensor& tensor = environment_.tensors[id];
        if (tensor.is_same(operand.tensor)) ReadInfo(tensor, infos_[id]);
      }
    }
    objects_.reshaped = objects_.reshaped || op.family == Family::kMetadata;
    objects_.has_subclass =
        objects_.has_subclass || op.family == Family::kSubclass;
    if (op.family == Family::kState) Assign(statement);
    if (!statement.result) return;
    const bool from_data = TakesSizesFromData(statement, rules);
    // torch.as_tensor bypasses __torch_function__, so its copies are plain.
    // A wrapper subclass does not depend on that hook.
    const bool inherits =
        !rules.operands().empty() && Info(rules.operands()[0].var).subclass &&
        (op.spellings[statement.spelling].name != "as_tensor" ||
         program_.flavor == Flavor::kWrapper);
    Bind(*statement.result, std::move(result),
         inherits || op.family == Family::kSubclass);
    infos_[statement.result->id].from_data = from_data;
    if (op.family == Family::kState && op.name == "lazy_buffer")
      objects_.state.push_back(*statement.result);
  }

  void Assign(const Statement& statement) {
    mutated_state = true;
    if (const std::optional<Var> slot =
            ApplyAssignment(statement, environment_))
      infos_[slot->id] = Info(*statement.args[1].As<Var>());
  }

  bool TakesSizesFromData(const Statement& statement,
                          const Rules& rules) const {
    return std::ranges::any_of(
        rules.operands(), [&](const Rules::Operand& operand) {
          const TensorInfo& info = Info(operand.var);
          const bool is_count =
              operand.access == Access::kIndex &&
              (info.rank() == 0 || info.dtype == DType::kBool) &&
              (statement.op->family == Family::kView ||
               statement.op->family == Family::kCreate);
          return info.from_data || is_count ||
                 statement.op->family == Family::kData;
        });
  }

  const Program& program_;
  Environment environment_;
  const c10::DispatchKeySet skipped_keys_;
  Storages storages_;
  std::string before_;  // Scratch space for Step.
  std::string after_;
  std::vector<TensorInfo> infos_;  // By variable id.
  ska::flat_hash_map<const c10::TensorImpl*, int> identities_;
  ObjectRules objects_{program_, infos_};
  int call_ = 0;
  bool is_seeded_ = false;
};

bool NeedsAutograd(const Source& source) { return source.RequiresGrad(); }

// Autograd knows which tensors are views, and refuses to detach those in place.
// It also guards the tensors of inference mode.
bool NeedsAutograd(const Statement& statement) {
  // Below autograd, a composite view of a conjugate would be of a copy.
  return statement.op->Has(kConjugates) ||
         statement.op->family == Family::kMetadata ||
         statement.op->family == Family::kRegion;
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
bool Machine::IsUsable(Var var) const { return impl_->IsUsable(var); }
bool Machine::MayWrite(Var var) const { return impl_->blocks.MayWrite(var); }
size_t Machine::BlockDepth() const { return impl_->blocks.Depth(); }
bool Machine::InBody() const { return impl_->blocks.InBody(); }
Call Machine::Observe() const { return impl_->Observe(); }
Device Machine::device() const { return impl_->device; }
bool Machine::mutated_shared() const { return impl_->mutated_shared; }
bool Machine::mutated_state() const { return impl_->mutated_state; }

}  // namespace xf
