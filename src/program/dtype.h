// The element types that programs use, and what each can hold.

#ifndef EXPORTFUZZ_SRC_PROGRAM_DTYPE_H_
#define EXPORTFUZZ_SRC_PROGRAM_DTYPE_H_

#include <array>
#include <cstdint>
#include <string_view>

#include "src/base/names.h"

namespace xf {

enum class DType : uint8_t {
  kBool,
  kUInt8,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kUInt16,  // From here on, few ops take the dtypes.
  kUInt32,
  kUInt64,
  kComplex64,
  kComplex128,
  kFloat8E4M3,
  kFloat8E5M2,
};

inline constexpr size_t kCommonDTypes = static_cast<size_t>(DType::kUInt16);

inline constexpr auto kDTypeName = NamesOf<DType>(
    "bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16",
    "float32", "float64", "uint16", "uint32", "uint64", "complex64",
    "complex128", "float8_e4m3fn", "float8_e5m2");

// In PyTorch's order of promotion.
enum class NumberKind : uint8_t { kBool, kInteger, kFloat, kComplex };

inline constexpr auto kNumberKindName =
    NamesOf<NumberKind>("bool", "integer", "float", "complex");

struct DTypeTraits {
  std::string_view method;  // x.float() and its like, if it has one.
  NumberKind kind;
  int bytes;
  int digits;  // Binary digits of precision.
  double lowest;
  double highest;
};

inline const DTypeTraits& Traits(DType dtype) {
  using enum NumberKind;
  static constexpr std::array<DTypeTraits, kDTypeName.size()> kTraits = {{
      {"bool", kBool, 1, 1, 0, 1},
      {"byte", kInteger, 1, 8, 0, 255},
      {"char", kInteger, 1, 7, -128, 127},
      {"short", kInteger, 2, 15, -32768, 32767},
      {"int", kInteger, 4, 31, -0x1p31, 0x1p31 - 1},
      {"long", kInteger, 8, 63, -0x1p62, 0x1p62},
      {"half", kFloat, 2, 11, -65504, 65504},
      {"bfloat16", kFloat, 2, 8, -0x1.FEp127, 0x1.FEp127},
      {"float", kFloat, 4, 24, -0x1.FFFFFEp127, 0x1.FFFFFEp127},
      {"double", kFloat, 8, 53, -0x1.FFFFFFFFFFFFFp1023,
       0x1.FFFFFFFFFFFFFp1023},
      {"", kInteger, 2, 16, 0, 65535},
      {"", kInteger, 4, 32, 0, 0x1p32 - 1},
      {"", kInteger, 8, 64, 0, 0x1p62},
      {"cfloat", kComplex, 8, 24, -0x1.FFFFFEp127, 0x1.FFFFFEp127},
      {"cdouble", kComplex, 16, 53, -0x1.FFFFFFFFFFFFFp1023,
       0x1.FFFFFFFFFFFFFp1023},
      {"", kFloat, 1, 4, -448, 448},
      {"", kFloat, 1, 3, -57344, 57344},
  }};
  return kTraits[static_cast<size_t>(dtype)];
}

inline NumberKind KindOf(DType dtype) { return Traits(dtype).kind; }
inline bool IsFloat(DType dtype) { return KindOf(dtype) == NumberKind::kFloat; }
inline bool IsWhole(DType dtype) { return KindOf(dtype) < NumberKind::kFloat; }
inline bool IsComplex(DType dtype) {
  return KindOf(dtype) == NumberKind::kComplex;
}

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_DTYPE_H_
