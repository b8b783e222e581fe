#include "src/oracle/bulk.h"

#include <array>
#include <bit>
#include <cstring>

namespace xf {
namespace {

template <typename T>
T Read(const char* first, size_t i) {
  T element;
  std::memcpy(&element, first + (i * sizeof element), sizeof element);
  return element;
}

}  // namespace

size_t Bulk::Bytes() const {
  constexpr std::array<size_t, kEncodingName.size()> kWidths = {8, 4, 2,
                                                                8, 1, 1};
  return count * kWidths[static_cast<size_t>(encoding)];
}

Element Bulk::operator[](size_t i) const {
  const char* const first = base + offset;
  switch (encoding) {
    case Encoding::kFloat64:
      return Read<double>(first, i);
    case Encoding::kFloat32:
      return double{Read<float>(first, i)};
    case Encoding::kBFloat16:  // The upper half of a float.
      return double{
          std::bit_cast<float>(uint32_t{Read<uint16_t>(first, i)} << 16)};
    case Encoding::kInt64:
      return Read<int64_t>(first, i);
    case Encoding::kInt8:
      return int64_t{Read<int8_t>(first, i)};
    case Encoding::kUInt8:
      break;
  }
  return int64_t{Read<uint8_t>(first, i)};
}

}  // namespace xf
