#include "src/eval/elements.h"

#include <algorithm>
#include <array>
#include <type_traits>

namespace xf {
namespace {

constexpr std::array<c10::ScalarType, kDTypeName.size()> kScalarTypes = {
    c10::kBool,          c10::kByte,         c10::kChar,
    c10::kShort,         c10::kInt,          c10::kLong,
    c10::kHalf,          c10::kBFloat16,     c10::kFloat,
    c10::kDouble,        c10::kUInt16,       c10::kUInt32,
    c10::kUInt64,        c10::kComplexFloat, c10::kComplexDouble,
    c10::kFloat8_e4m3fn, c10::kFloat8_e5m2};

// Calls `visit` with a zero of the type of the tensor's elements, or of their
// real and imaginary parts.
template <typename Visit>
void WithType(const at::TensorBase& tensor, const Visit& visit) {
  // clang-format off
  switch (FromScalarType(tensor.scalar_type())) {
    case DType::kBool:
    case DType::kUInt8: return visit(uint8_t{});
    case DType::kInt8: return visit(int8_t{});
    case DType::kInt16: return visit(int16_t{});
    case DType::kInt32: return visit(int32_t{});
    case DType::kInt64: return visit(int64_t{});
    case DType::kFloat16: return visit(c10::Half{});
    case DType::kBFloat16: return visit(c10::BFloat16{});
    case DType::kComplex64:
    case DType::kFloat32: return visit(float{});
    case DType::kComplex128:
    case DType::kFloat64: return visit(double{});
    case DType::kUInt16: return visit(uint16_t{});
    case DType::kUInt32: return visit(uint32_t{});
    case DType::kUInt64: return visit(uint64_t{});
    case DType::kFloat8E4M3: return visit(c10::Float8_e4m3fn{});
    case DType::kFloat8E5M2: return visit(c10::Float8_e5m2{});
  }
  // clang-format on
}

template <typename Visit>
void ForEachElement(const at::TensorBase& tensor, const Visit& visit) {
  const std::string_view bytes = StorageBytes(tensor);
  const size_t parts = tensor.is_complex() ? 2 : 1;
  // Conjugate and negative views only mark a tensor, and leave its bytes.
  const std::array negated = {tensor.is_neg(),
                              tensor.is_neg() != tensor.is_conj()};
  WithType(tensor, [&]<typename T>(T element) {
    for (const int64_t offset : ByteOffsets(tensor)) {
      TORCH_CHECK(
          offset >= 0 && offset + (parts * sizeof element) <= bytes.size(),
          "a tensor reaches outside its storage");
      for (size_t part = 0; part < parts; ++part) {
        std::memcpy(&element, &bytes[offset + (part * sizeof element)],
                    sizeof element);
        if constexpr (std::is_floating_point_v<T>) {
          if (negated[part]) element = -element;
        }
        visit(element);
      }
    }
  });
}

}  // namespace

c10::ScalarType ToScalarType(DType dtype) {
  return kScalarTypes[static_cast<size_t>(dtype)];
}

DType FromScalarType(c10::ScalarType type) {
  const auto* found = std::ranges::find(kScalarTypes, type);
  TORCH_CHECK(found != kScalarTypes.end(), "programs do not use ", type);
  return static_cast<DType>(found - kScalarTypes.begin());
}

Offsets ByteOffsets(const at::TensorBase& tensor) {
  if (tensor.numel() == 0) return {};
  const int64_t width = tensor.element_size();
  const auto sizes = tensor.sizes();
  const auto strides = tensor.strides();
  Offsets offsets(tensor.numel());
  offsets[0] = tensor.storage_offset() * width;
  int64_t filled = 1;
  for (size_t dim = sizes.size(); dim-- > 0;) {
    const int64_t step = strides[dim] * width;
    for (int64_t i = filled; i < filled * sizes[dim]; ++i) {
      offsets[i] = offsets[i - filled] + step;
    }
    filled *= sizes[dim];
  }
  return offsets;
}

Reals ReadReals(const at::TensorBase& tensor) {
  Reals reals;
  ForEachElement(tensor,
                 [&](auto n) { reals.push_back(static_cast<double>(n)); });
  return reals;
}

void WriteReals(const at::TensorBase& tensor, const std::vector<double>& data) {
  WithType(tensor, [&]<typename T>(T /*zero*/) {
    T* elements = static_cast<T*>(tensor.mutable_data_ptr());
    const bool truth = tensor.scalar_type() == c10::kBool;
    const size_t count = tensor.numel() * (tensor.is_complex() ? 2 : 1);
    for (size_t i = 0, next = 0; i < count; ++i) {
      elements[i] = static_cast<T>(truth ? data[next] != 0 : data[next]);
      if (++next == data.size()) next = 0;
    }
  });
}

bool IsLazyView(const at::TensorBase& tensor) {
  return tensor.is_conj() || tensor.is_neg();
}

bool HasSharedElements(const at::TensorBase& tensor) {
  if (tensor.is_non_overlapping_and_dense()) return false;
  Offsets offsets = ByteOffsets(tensor);
  std::ranges::sort(offsets);
  return std::ranges::adjacent_find(offsets) != offsets.end();
}

std::string_view StorageBytes(const at::TensorBase& tensor) {
  const c10::Storage& storage = tensor.storage();
  return {static_cast<const char*>(storage.data()), storage.nbytes()};
}

Leaf Observe(const at::TensorBase& tensor) {
  Leaf leaf{
      .dtype = std::string(kDTypeName(FromScalarType(tensor.scalar_type()))),
      .shape = tensor.sizes().vec(),
      .device = tensor.is_cpu() ? "cpu" : "sim",
      .requires_grad = tensor.requires_grad()};
  leaf.values.reserve(tensor.numel());
  ForEachElement(tensor, [&]<typename T>(T n) {
    using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
    leaf.values.emplace_back(static_cast<Wide>(n));
  });
  return leaf;
}

}  // namespace xf
