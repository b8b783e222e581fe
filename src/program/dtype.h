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
};

inline constexpr auto kDTypeName =
    NamesOf<DType>("bool", "uint8", "int8", "int16", "int32", "int64",
                   "float16", "bfloat16", "float32", "float64");

// In PyTorch's order of promotion.
enum class NumberKind : uint8_t { kBool, kInteger, kFloat };

inline constexpr auto kNumberKindName =
    NamesOf<NumberKind>("bool", "integer", "float");

struct DTypeTraits {
  std::string_view method;  // x.float() and its like.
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
  }};
  return kTraits[static_cast<size_t>(dtype)];
}

inline NumberKind KindOf(DType dtype) { return Traits(dtype).kind; }
inline bool IsFloat(DType dtype) { return KindOf(dtype) == NumberKind::kFloat; }

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_DTYPE_H_
