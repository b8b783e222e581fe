#include "src/eval/rules.h"

#include <ATen/ops/arange.h>

#include <algorithm>
#include <cmath>

#include "src/eval/builtins.h"
#include "src/eval/elements.h"

namespace xf {
namespace {

constexpr const char* kUninitialised = "it reads uninitialised memory";
constexpr const char* kSharedElements =
    "it writes to a tensor whose elements share memory";
constexpr const char* kInexact = "its arithmetic may round or overflow";
constexpr const char* kInexactSequence = "its values are not exact";
constexpr const char* kUnbounded = "its rounding error has no tight bound";
constexpr const char* kTooLarge =
    "its result is over the limit on elements or dimensions";

DType DTypeOf(const at::Tensor& tensor) {
  return FromScalarType(tensor.scalar_type());
}

Spread SpreadOf(const at::Tensor& tensor) {
  const Reals reals = ReadReals(tensor);
  const DType dtype = DTypeOf(tensor);
  return xf::SpreadOf({reals.data(), reals.size()}, KindOf(dtype), dtype);
}

Spread SpreadOf(const c10::Scalar& scalar) {
  if (scalar.isComplex()) {
    const c10::complex<double> number = scalar.toComplexDouble();
    return xf::SpreadOf(std::array{number.real(), number.imag()},
                        NumberKind::kComplex, std::nullopt);
  }
  const double value = scalar.toDouble();
  NumberKind kind =
      scalar.isBoolean() ? NumberKind::kBool : NumberKind::kInteger;
  if (scalar.isFloatingPoint()) kind = NumberKind::kFloat;
  return xf::SpreadOf({&value, 1}, kind, std::nullopt);
}

// Whether the numbers in this argument become elements, as `fill_value` does
// and `dim` does not.
bool CarriesValues(const Param& param) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"other", "value", "fill_value", "alpha", "beta", "min", "max", "min_val",
       "max_val", "scalar", "scalars", "s", "data", "weight", "threshold",
       "negative_slope"});
  return param.access == Access::kRead &&
         std::ranges::find(kNames, param.name) != kNames.end();
}

bool SameLayout(const at::Tensor& a, const at::Tensor& b) {
  return a.scalar_type() == b.scalar_type() && a.sizes() == b.sizes() &&
         a.strides() == b.strides() && a.storage_offset() == b.storage_offset();
}

bool IsBasic(const Value& subscript) {
  const List* items = subscript.As<List>();
  return items != nullptr &&
         std::ranges::none_of(*items, [](const Value& item) {
           return item.Is<Var>() || item.Is<List>();
         });
}

bool IsWrite(Access access) {
  return access == Access::kUpdate || access == Access::kOverwrite;
}

bool Pins(const Statement& statement) {
  const Family family = statement.op->family;
  return (family == Family::kCreate || family == Family::kConvert) &&
         statement.Arg("pin_memory").Equals(true);
}

}  // namespace

Rules::Rules(const Statement& statement, const Environment& environment,
             Storages& storages)
    : statement_(statement),
      op_(*statement.op),
      environment_(environment),
      storages_(storages) {
  for (size_t i = 0; i < op_.params.size(); ++i) {
    ForEachLeaf(statement.args[i], [&](const Value& leaf) {
      if (const Var* var = leaf.As<Var>()) {
        operands_.push_back({i, op_.params[i].access, *var, environment[*var]});
      } else if (const Var* of = leaf.ItemOf()) {
        operands_.push_back({i, Access::kIndex, *of, environment[*of]});
      }
    });
  }
  if (op_.Has(kPythonOnly) && op_.Has(kScatters)) NarrowToSubscript();
}

bool Rules::RequiresGrad() const {
  return std::ranges::any_of(operands_, [](const Operand& operand) {
    return operand.tensor.requires_grad();
  });
}

void Rules::NarrowToSubscript() {
  TORCH_CHECK(!operands_.empty() && operands_[0].param == 0,
              "'self' should be a tensor");
  Operand& self = operands_[0];
  const Value& indices = statement_.Arg("indices");
  if (IsBasic(indices)) {
    self.tensor = Subscript(self.tensor.detach(), indices, environment_);
  } else {
    self.access = Access::kUpdate;
  }
}

const char* Rules::CheckWrite(const Operand& written) const {
  // Pipelines take a source's elements to be separate, so a write to a part of
  // such a source would show in eager alone.
  if (HasSharedElements(written.tensor) || storages_.Of(written.tensor).folded)
    return kSharedElements;
  for (const Operand& other : operands_) {
    if (&other == &written || other.access == Access::kMeta) continue;
    const bool same =
        op_.Has(kPointwise) && SameLayout(written.tensor, other.tensor);
    if (!same && Overlap(written.tensor, other.tensor)) {
      return "it writes to memory that it also reads";
    }
  }
  return nullptr;
}

// Reads a tensor of element numbers the way that the op writes: a number that
// comes out twice is an element written twice.
const char* Rules::CheckPositions() const {
  const Value& indices = statement_.Arg("indices");
  if (statement_.Arg("accumulate").Equals(true) || IsBasic(indices))
    return nullptr;
  const at::Tensor& self = environment_.TensorOf(statement_.args[0]);
  at::Tensor numbers =
      at::arange(self.numel(), at::dtype(c10::kLong).device(self.device()))
          .view(self.sizes());
  if (const List* list = indices.As<List>()) {
    List subscript = *list;
    for (Value& item : subscript) {
      if (!op_.Has(kPythonOnly) && item.Equals(Word::kNone))
        item = Slice{List(3)};
    }
    numbers = Subscript(numbers, subscript, environment_);
  } else {
    const at::Tensor& index = environment_.TensorOf(statement_.Arg("index"));
    const Value& dim = statement_.Arg("dim");
    if (dim.Is<Absent>()) {
      numbers = numbers.take(index);
    } else if (index.dim() == self.dim()) {
      numbers = numbers.gather(environment_.IntegerOf(dim), index);
    } else {
      numbers = numbers.index_select(environment_.IntegerOf(dim), index);
    }
  }
  Reals seen = ReadReals(numbers);
  std::ranges::sort(seen);
  return std::ranges::adjacent_find(seen) == seen.end()
             ? nullptr
             : "it writes to one position twice, and the writes race";
}

const char* Rules::Read(const at::Tensor& tensor) {
  if (!storages_.IsSet(tensor)) return kUninitialised;
  values_.push_back(SpreadOf(tensor));
  values_.back().error = storages_.Of(tensor).error;
  drawn_ = drawn_ || storages_.Of(tensor).drawn;
  if (values_.back().error > 0) inexact_.push_back(tensor);
  return nullptr;
}

const char* Rules::BoundFunction() {
  if (environment_.modes.autocast || drawn_ ||
      std::ranges::count(values_, NumberKind::kComplex, &Spread::kind) > 0)
    return kUnbounded;
  std::map<Var, double> errors;
  for (const Operand& each : operands_)
    errors[each.var] = storages_.Of(each.tensor).error;
  reference_.emplace(statement_, environment_, errors);
  return nullptr;
}

const char* Rules::BoundError() {
  // Any error keeps values out of indices and comparisons. A draw has next to
  // none, and dropout scales by a power of two, at most by 4.
  if (op_.math == Math::kDraws) {
    drawn_ = true;
    error_ = std::max(0x1p-200, values_.empty() ? 0 : 4 * values_[0].error);
    const auto is_usable = [](const Spread& each) {
      return each.error > 0 || IsTame(each);
    };
    return std::ranges::all_of(values_, is_usable) ? nullptr : kInexact;
  }
  if (op_.math == Math::kRounds && op_.family != Family::kLayer)
    return BoundFunction();
  if (op_.math != Math::kRounds) {
    error_ = PropagatedError(op_, {values_.data(), values_.size()});
    const auto is_usable = [&](const Spread& each) {
      return each.error > 0 || op_.math == Math::kMoves || IsTame(each);
    };
    return std::ranges::all_of(values_, is_usable) ? nullptr : kInexact;
  }
  // Only running statistics, which training does not read, may be inexact.
  double inherited = 0;
  for (size_t i = 0; i < values_.size(); ++i) {
    const Spread& each = values_[i];
    const bool is_statistic =
        i < operands_.size() && operands_[i].access == Access::kUpdate;
    if (each.dtype == DType::kBool) continue;
    if (each.dtype != DType::kFloat32 ||
        !(is_statistic || (each.error == 0 && IsTame(each))))
      return kUnbounded;
    inherited = std::max(inherited, each.error);
  }
  error_ = inherited + LayerError(statement_, environment_);
  return std::isnan(error_) ? kUnbounded : nullptr;
}

const char* Rules::CarryError(const at::Tensor& destination) {
  const DType dtype = DTypeOf(destination);
  const bool is_wide = dtype == DType::kFloat32 || dtype == DType::kFloat64;
  const auto is_same = [&](const at::Tensor& each) {
    return DTypeOf(each) == dtype;
  };
  const bool moves = op_.math == Math::kMoves;
  const bool rounds = reference_ && IsFloat(dtype) && Traits(dtype).bytes == 2;
  // Nothing bounds other arithmetic on a narrow dtype, or a cast to one.
  if (!is_wide && !rounds && op_.math != Math::kDraws &&
      !(moves && std::ranges::all_of(inexact_, is_same))) {
    const auto is_decided = [&](const at::Tensor& each) {
      return RoundsAlike(each, error_, dtype);
    };
    return moves && !drawn_ && std::ranges::all_of(inexact_, is_decided)
               ? nullptr
               : kUnbounded;
  }
  Storages::Entry& entry = storages_.Of(destination);
  entry.error = std::max(entry.error, error_);
  entry.drawn = entry.drawn || drawn_;
  return IsTight(entry.error, SpreadOf(destination).Size(), dtype) &&
                 !entry.punned
             ? nullptr
             : kUnbounded;
}

const char* Rules::CheckValues() {
  std::optional<DType> stated;
  double positions = 1;
  for (const Operand& operand : operands_) {
    const bool value =
        operand.access == Access::kRead || operand.access == Access::kUpdate;
    if (const char* broken = value ? Read(operand.tensor) : nullptr)
      return broken;
    if (operand.access == Access::kIndex) {
      if (!storages_.IsSet(operand.tensor)) return kUninitialised;
      if (storages_.Of(operand.tensor).error > 0) return kUnbounded;
      positions *= static_cast<double>(operand.tensor.numel());
    }
    if (operand.access == Access::kOverwrite) stated = DTypeOf(operand.tensor);
  }
  for (size_t i = 0; i < op_.params.size(); ++i) {
    if (statement_.args[i].Is<Absent>() || !CarriesValues(op_.params[i]))
      continue;
    ForEachLeaf(statement_.args[i], [&](const Value& leaf) {
      if (leaf.IsNumber() || leaf.Is<Property>() || leaf.Is<Complex>()) {
        values_.push_back(SpreadOf(environment_.ScalarOf(leaf)));
      }
    });
  }
  if (!inexact_.empty() || op_.math == Math::kRounds ||
      op_.math == Math::kDraws)
    return BoundError();
  if (op_.math == Math::kMoves || op_.math >= Math::kSequence) return nullptr;
  return CheckArithmetic(stated, positions);
}

const char* Rules::CheckArithmetic(std::optional<DType> stated,
                                   double positions) {
  if (op_.math == Math::kAffine) {
    if (values_.size() < 2) return kInexact;
    values_[0].count = 0;
    for (const Operand& each : operands_) {
      if (op_.params[each.param].name.starts_with('w') && each.tensor.dim() > 0)
        values_[0].count += each.tensor.dim() == 1
                                ? each.tensor.numel()
                                : each.tensor.numel() /
                                      std::max<int64_t>(each.tensor.size(0), 1);
    }
  }
  if (op_.math == Math::kAffine ||
      (op_.family == Family::kCompute && op_.math == Math::kProduct &&
       op_.Has(kReduces)))
    stated = environment_.modes.autocast;
  if (const Value& dtype = statement_.Arg("dtype"); !dtype.Is<Absent>()) {
    stated = FromScalarType(environment_.DTypeOf(dtype));
  }
  // Python converts what is assigned to the destination's dtype, as these do
  // their scales and bounds, whatever the rules of promotion say.
  if (op_.Writes() && !stated && !operands_.empty() &&
      op_.math != Math::kCompares) {
    stated = DTypeOf(operands_[0].tensor);
  }
  // Repeated positions can add more terms than any operand has elements.
  if (op_.Has(kReduces) && !values_.empty()) {
    values_[0].count = std::max(
        values_[0].count, static_cast<size_t>(std::min(positions, 0x1p53)));
  }
  if (op_.math == Math::kRemainder &&
      statement_.Arg("rounding_mode").Equals(Word::kNone))
    return kInexact;
  const Value& exponent = statement_.Arg("exponent");
  return ComputesExactly(op_, {values_.data(), values_.size()}, stated,
                         exponent.Is<Absent>()
                             ? 2
                             : environment_.ScalarOf(exponent).toDouble())
             ? nullptr
             : kInexact;
}

const char* Rules::CheckCasts(const at::Tensor& destination) const {
  const DType dtype = DTypeOf(destination);
  const bool safe = std::ranges::all_of(values_, [&](const Spread& spread) {
    return spread.error > 0 || CastsSafely(spread, dtype);
  });
  return safe
             ? nullptr
             : "it casts a value that is out of range, or may be rounded twice";
}

bool Rules::HasFractionalStepInIntegers() const {
  const Value& step = statement_.Arg("step");
  const Value& dtype = statement_.Arg("dtype");
  return !step.Is<Absent>() && (dtype.Is<DType>() || dtype.Is<Property>()) &&
         IsWhole(FromScalarType(environment_.DTypeOf(dtype))) &&
         SpreadOf(environment_.ScalarOf(step)).grain < 1;
}

const char* Rules::Before() {
  // The simulated device lends this process an allocator that a worker may
  // lack.
  if (Pins(statement_) && environment_.device.is_cpu())
    return "it pins memory, which needs an accelerator";
  // The CPU's kernel then leaves a part of its result uninitialised.
  if (op_.name == "scaled_dot_product_attention" &&
      std::ranges::any_of(operands_, HasSharedElements, &Operand::tensor))
    return "it attends to a tensor whose elements share memory";
  // Views take no tensor memory, so the allocator's cap does not bound them.
  if (op_.Has(kPicks) && statement_.args[1].IsNumber() &&
      op_.params[1].name != "split_size" &&
      statement_.args[1].Number() > kMaxElements)
    return kTooLarge;
  // PyTorch 2.11 truncates such a step, and dies of dividing by zero.
  if (op_.math == Math::kSequence && HasFractionalStepInIntegers())
    return kInexactSequence;
  if (const char* broken = CheckValues()) return broken;
  for (const Operand& operand : operands_) {
    if (!IsWrite(operand.access)) continue;
    if (const char* broken = CheckWrite(operand)) return broken;
    if (op_.math != Math::kMoves) continue;
    if (const char* broken = CheckCasts(operand.tensor)) return broken;
  }
  if (op_.family == Family::kOut) {
    const at::Tensor& out = environment_.TensorOf(statement_.Arg("out"));
    sizes_before_ = out.sizes().vec();
    // An empty slice of another tensor would grow over that tensor's elements.
    // Two hold a storage that has no other tensor: this one and `storages_`.
    may_resize_ = out.storage().nbytes() == 0 &&
                  out.storage().use_count() == 2 &&
                  storages_.Of(out).sources == 0;
  }
  if (op_.Has(kRestrides)) {
    const Offsets offsets =
        ByteOffsets(environment_.TensorOf(statement_.args[0]));
    reach_.assign(offsets.begin(), offsets.end());
    std::ranges::sort(reach_);
  }
  return op_.Has(kScatters) ? CheckPositions() : nullptr;
}

// An op that may return a view has read its operand if it made a copy instead.
const char* Rules::CheckCopy(const at::Tensor& result) {
  for (const Operand& operand : operands_) {
    if (operand.access != Access::kAlias || result.is_alias_of(operand.tensor))
      continue;
    if (!storages_.IsSet(operand.tensor)) return kUninitialised;
    if (operand.tensor.scalar_type() != result.scalar_type() ||
        storages_.Of(operand.tensor).error > 0) {
      Read(operand.tensor);
      if (!inexact_.empty()) BoundError();
    }
  }
  return CheckCasts(result);
}

const char* Rules::CheckSequence(const at::Tensor& result) const {
  const Spread spread = SpreadOf(result);
  const bool whole = !IsFloat(DTypeOf(result));
  bool exact =
      IsTame(spread) && spread.digits <= 5 && DTypeOf(result) != DType::kBool;
  Reals ends;
  for (const char* name : {"start", "end", "step"}) {
    const Value& arg = statement_.Arg(name);
    if (arg.Is<Absent>()) continue;
    const Spread each = arg.Is<Var>() ? SpreadOf(environment_.TensorOf(arg))
                                      : SpreadOf(environment_.ScalarOf(arg));
    exact = exact && IsTame(each) && each.digits <= 5 &&
            (!whole || each.grain == 1) && CastsSafely(each, DTypeOf(result));
    ends.push_back(each.lowest + each.highest);
  }
  // A narrow dtype hides an inexact step, which backends round at different
  // points.
  if (op_.FindParam("steps") >= 0 && result.numel() > 1) {
    const double span = (ends[1] - ends[0]) * (whole ? 1 : 64);
    exact = exact && std::fmod(span, result.numel() - 1) == 0;
  }
  // Cosines and powers can come out round on one library and not on the next,
  // so only the table's own choices are trusted.
  for (size_t i = 0; i < op_.params.size(); ++i) {
    const Param& param = op_.params[i];
    const Value& arg = statement_.args[i];
    if (param.choices.empty() || param.keyword_only || param.name == "steps" ||
        arg.Is<Absent>())
      continue;
    exact = exact && std::ranges::count(param.choices,
                                        environment_.ScalarOf(arg).toDouble(),
                                        &Value::Number) > 0;
  }
  return exact ? nullptr : kInexactSequence;
}

// No pipeline promises what lies in a storage between a tensor's elements.
const char* Rules::CheckRestride(const at::Tensor& result) const {
  const bool inside =
      std::ranges::all_of(ByteOffsets(result), [&](int64_t offset) {
        return std::ranges::binary_search(reach_, offset);
      });
  return inside ? nullptr : "it reaches memory outside its operand's elements";
}

const char* Rules::After(const at::Tensor& result) {
  if (result.defined() && !WithinLimits(result.sizes())) return kTooLarge;
  if (op_.family == Family::kOut && result.sizes() != sizes_before_ &&
      !may_resize_) {
    return "it resizes an out tensor that is not a new empty one";
  }
  // slice_scatter writes into a copy that keeps its operand's strides.
  if (op_.family == Family::kCompute && HasSharedElements(result))
    return kSharedElements;
  if (Pins(statement_) && !result.is_cpu())
    return "it pins memory that is not the CPU's";
  for (const Operand& operand : operands_) {
    if (operand.access == Access::kOverwrite) storages_.MarkSet(operand.tensor);
  }
  if (op_.Has(kUnfilled)) storages_.MarkAllUnset(result);
  if (op_.Has(kRestrides)) return CheckRestride(result);
  if (op_.math == Math::kSequence)
    return inexact_.empty() ? CheckSequence(result) : kUnbounded;
  if (op_.math == Math::kReinterprets &&
      result.scalar_type() != operands_[0].tensor.scalar_type()) {
    if (!storages_.IsSet(result)) return kUninitialised;
    if (storages_.Of(result).error > 0) return kUnbounded;
    storages_.Of(result).punned = true;
  }
  if (op_.math == Math::kMoves && !op_.Writes() &&
      op_.family != Family::kState && result.defined()) {
    if (const char* broken = CheckCopy(result)) return broken;
  }
  if (reference_) error_ = reference_->ErrorOf(result);
  // Dropout returns its operand when it has nothing to drop.
  const bool is_idle = op_.math == Math::kDraws && !op_.Writes() &&
                       !operands_.empty() &&
                       result.is_alias_of(operands_[0].tensor);
  if (error_ == 0 || is_idle) return nullptr;
  for (const Operand& operand : operands_) {
    if (const char* broken =
            IsWrite(operand.access) ? CarryError(operand.tensor) : nullptr)
      return broken;
  }
  const bool is_new =
      result.defined() && (!op_.Writes() || op_.family == Family::kCustom);
  return is_new ? CarryError(result) : nullptr;
}

bool HasStableBits(const at::Tensor& tensor) {
  const DType dtype = DTypeOf(tensor);
  if (KindOf(dtype) == NumberKind::kInteger) return true;
  const Spread spread = SpreadOf(tensor);
  if (dtype == DType::kBool) return spread.highest <= 1;
  // Backends are free with the sign of zero, NaN payloads and subnormals.
  return spread.count == 0 || (spread.finite && spread.smallest >= 0x1p-14);
}

}  // namespace xf
