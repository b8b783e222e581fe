#include "src/eval/invoke.h"

#include <ATen/autocast_mode.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty.h>
#include <c10/core/InferenceMode.h>

#include <optional>

#include "src/eval/builtins.h"
#include "src/eval/elements.h"

namespace xf {
namespace {

template <typename T>
const T& Expect(const Value& value, const char* what) {
  TORCH_CHECK(value.Is<T>(), "an argument should be ", what);
  return *value.As<T>();
}

const Property* AsProperty(const Value& value, Property::What what) {
  const auto* property = value.As<Property>();
  return property != nullptr && property->what == what ? property : nullptr;
}

const c10::OperatorHandle& HandleOf(const Op& op) {
  static const auto kHandles = [] {
    std::vector<std::optional<c10::OperatorHandle>> handles;
    for (const Op& each : AllOps()) {
      const size_t stem = each.Stem().size();
      handles.push_back(c10::Dispatcher::singleton().findSchema(
          {"aten::" + each.name.substr(0, stem),
           each.name.substr(std::min(stem + 1, each.name.size()))}));
    }
    return handles;
  }();
  const auto& handle = kHandles[op.index];
  TORCH_CHECK(handle && handle->schema().arguments().size() == op.params.size(),
              "this LibTorch has no ", op.name, " with these arguments");
  return *handle;
}

c10::MemoryFormat FormatOf(Word word) {
  if (word == Word::kPreserveFormat) return c10::MemoryFormat::Preserve;
  if (word == Word::kChannelsLast) return c10::MemoryFormat::ChannelsLast;
  if (word == Word::kChannelsLast3d) return c10::MemoryFormat::ChannelsLast3d;
  TORCH_CHECK(word == Word::kContiguousFormat, "expected a memory format");
  return c10::MemoryFormat::Contiguous;
}

c10::IValue Box(const Value& value, const c10::Type& type,
                const Environment& env);

c10::IValue BoxList(const Value& value, const c10::Type& element,
                    const Environment& env) {
  const bool integers = element.kind() == c10::TypeKind::IntType ||
                        element.kind() == c10::TypeKind::SymIntType;
  const Property* shape = AsProperty(value, Property::What::kShape);
  if (integers && shape != nullptr) return env[shape->of].sizes();
  const auto collect = [&](auto list) {
    for (const Value& item : Expect<List>(value, "a list")) {
      using Item = decltype(list)::value_type;
      list.push_back(Box(item, element, env).template to<Item>());
    }
    return c10::IValue(std::move(list));
  };
  if (integers) return collect(c10::List<int64_t>());
  if (element.kind() == c10::TypeKind::TensorType)
    return collect(c10::List<at::Tensor>());
  if (element.kind() == c10::TypeKind::NumberType)
    return collect(c10::List<c10::Scalar>());
  return collect(c10::List<std::optional<at::Tensor>>());
}

c10::IValue Box(const Value& value, const c10::Type& type,
                const Environment& env) {
  switch (type.kind()) {
    case c10::TypeKind::OptionalType:
      if (value.Equals(Word::kNone)) return {};
      return Box(value, *type.containedTypes()[0], env);
    case c10::TypeKind::ListType:
      return BoxList(value, *type.containedTypes()[0], env);
    case c10::TypeKind::TensorType:
      return env.TensorOf(value);
    case c10::TypeKind::IntType:
    case c10::TypeKind::SymIntType:
      return env.IntegerOf(value);
    case c10::TypeKind::FloatType:
      return env.ScalarOf(value).toDouble();
    case c10::TypeKind::NumberType:
      return env.ScalarOf(value);
    case c10::TypeKind::BoolType:
      return Expect<bool>(value, "true or false");
    case c10::TypeKind::ScalarTypeType:
      return env.DTypeOf(value);
    case c10::TypeKind::DeviceObjType:
      return env.DeviceOf(value);
    case c10::TypeKind::MemoryFormatType:
      return FormatOf(Expect<Word>(value, "a memory format"));
    case c10::TypeKind::LayoutType:
      TORCH_CHECK(value.Equals(Word::kStrided), "the layout should be strided");
      return c10::kStrided;
    default:
      return std::string(kWordName(Expect<Word>(value, "a word")));
  }
}

// Casts are not cached, so nothing is left over from one statement.
class AutocastGuard {
 public:
  AutocastGuard(c10::DeviceType device, DType dtype) : device_(device) {
    at::autocast::set_autocast_cache_enabled(false);
    at::autocast::set_autocast_dtype(device, ToScalarType(dtype));
    at::autocast::set_autocast_enabled(device, true);
  }
  AutocastGuard(const AutocastGuard&) = delete;
  AutocastGuard& operator=(const AutocastGuard&) = delete;
  ~AutocastGuard() { at::autocast::set_autocast_enabled(device_, false); }

 private:
  c10::DeviceType device_;
};

at::Tensor Dispatch(const Statement& statement, const Environment& env) {
  const c10::OperatorHandle& handle = HandleOf(*statement.op);
  const std::vector<c10::Argument>& schema = handle.schema().arguments();
  std::vector<c10::IValue> stack;
  stack.reserve(schema.size());
  for (size_t i = 0; i < schema.size(); ++i) {
    const Value& arg = statement.args[i];
    stack.push_back(arg.Is<Absent>()
                        ? schema[i].default_value().value_or(c10::IValue())
                        : Box(arg, *schema[i].real_type(), env));
  }
  handle.callBoxed(stack);
  if (stack.empty()) return {};
  if (stack[0].isTensor()) return std::move(stack[0]).toTensor();
  const auto results = stack[0].toListRef();
  const int64_t count = std::ssize(results);
  TORCH_CHECK(statement.pick >= -count && statement.pick < count, "it returns ",
              count, " tensors");
  return results[(statement.pick + count) % count].toTensor();
}

}  // namespace

const at::Tensor& Environment::TensorOf(const Value& value) const {
  return (*this)[Expect<Var>(value, "a tensor")];
}

int64_t Environment::IntegerOf(const Value& value) const {
  if (const Var* of = value.ItemOf()) {
    TORCH_CHECK(
        c10::isIntegralType((*this)[*of].scalar_type(), /*includeBool=*/false),
        "an item should be a whole number");
    return (*this)[*of].item().toLong();
  }
  const Property* size = AsProperty(value, Property::What::kSize);
  return size != nullptr ? (*this)[size->of].size(size->dim)
                         : Expect<int64_t>(value, "a whole number");
}

c10::Scalar Environment::ScalarOf(const Value& value) const {
  if (const auto* flag = value.As<bool>()) return *flag;
  if (const auto* real = value.As<double>()) return *real;
  if (const auto* number = value.As<Complex>())
    return c10::complex<double>(number->real, number->imaginary);
  const Var* of = value.ItemOf();
  if (of == nullptr) return IntegerOf(value);
  TORCH_CHECK(!(*this)[*of].is_complex(), "an item should be a real number");
  return (*this)[*of].item();
}

c10::ScalarType Environment::DTypeOf(const Value& value) const {
  const Property* dtype = AsProperty(value, Property::What::kDType);
  return dtype != nullptr ? (*this)[dtype->of].scalar_type()
                          : ToScalarType(Expect<DType>(value, "a dtype"));
}

c10::Device Environment::DeviceOf(const Value& value) const {
  if (const Property* of = AsProperty(value, Property::What::kDevice)) {
    return (*this)[of->of].device();
  }
  if (value.Equals(Word::kCpu)) return c10::kCPU;
  TORCH_CHECK(value.Equals(Word::kDevice), "an argument should be a device");
  return device;
}

at::Tensor MakeSource(const Program& program, const Source& source, int call,
                      const Environment& environment) {
  const auto filled = [&](const Source& owner, const Dims& sizes) {
    at::Tensor tensor = at::empty(
        sizes, at::dtype(ToScalarType(source.dtype))
                   .device(source.host ? c10::kCPU : environment.device));
    WriteReals(tensor, owner.DataIn(call));
    return tensor;
  };
  if (program.IsPlain(source)) return filled(source, source.SizesIn(call));
  const Source& owner =
      source.base ? *program.FindSource(*source.base) : source;
  at::Tensor storage = source.base && !(source.apart && call == 1)
                           ? environment[owner.var]
                           : filled(owner, {program.StorageSize(owner, call)});
  if (source.same) return storage;
  // Sharers are views of one tensor to autograd too, but a parameter is a leaf.
  if (storage.requires_grad()) storage = storage.detach();
  return storage.as_strided(source.SizesIn(call), source.StridesIn(call),
                            source.offset);
}

bool NeedsOnlyLibTorch(const Op& op) {
  return !op.Has(kPythonOnly) || op.family < Family::kCustom ||
         op.family == Family::kData;
}

at::Tensor Invoke(const Statement& statement, const Environment& environment) {
  const Modes& modes = environment.modes;
  std::optional<c10::InferenceMode> inference;
  if (modes.inference) inference.emplace();
  const at::AutoGradMode grad_mode(modes.grad && !statement.no_grad);
  std::optional<AutocastGuard> autocast;
  if (modes.autocast)
    autocast.emplace(environment.device.type(), *modes.autocast);
  return statement.op->Has(kPythonOnly) ? InvokeBuiltin(statement, environment)
                                        : Dispatch(statement, environment);
}

}  // namespace xf
