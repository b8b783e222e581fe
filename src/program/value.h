// What a statement can pass as an argument.

#ifndef EXPORTFUZZ_SRC_PROGRAM_VALUE_H_
#define EXPORTFUZZ_SRC_PROGRAM_VALUE_H_

#include <compare>
#include <cstdint>
#include <variant>
#include <vector>

#include "src/base/names.h"
#include "src/program/dtype.h"

namespace xf {

using Dims = std::vector<int64_t>;

// A tensor: a source of the program or the result of a statement.
struct Var {
  int id = -1;
  auto operator<=>(const Var&) const = default;
};

// The closed set of symbols. There are no free strings, so no text from a file
// reaches the printed Python.
enum class Word : uint8_t {
  kNone,
  kEllipsis,
  kCpu,
  kDevice,  // The device under test, by name.
  kStrided,
  kPreserveFormat,
  kContiguousFormat,
  kChannelsLast,
  kChannelsLast3d,
  kFloor,  // From here on, the words are strings in Python.
  kTrunc,
  kSum,
  kAdd,
  kAmax,
  kAmin,
  kTanh,
};

inline constexpr auto kWordName =
    NamesOf<Word>("none", "...", "cpu", "device", "strided", "preserve_format",
                  "contiguous_format", "channels_last", "channels_last_3d",
                  "floor", "trunc", "sum", "add", "amax", "amin", "tanh");

// Something read from a tensor at run time, such as `x.device`.
struct Property {
  enum class What : uint8_t { kDType, kDevice, kShape, kSize, kItem };
  Var of;
  What what = What::kDType;
  int dim = 0;  // For kSize.
  bool operator==(const Property&) const = default;
};

inline constexpr auto kPropertyName =
    NamesOf<Property::What>("dtype", "device", "shape", "size", "item");

// A Python number, which is written `complex(1.0, 2.0)`.
struct Complex {
  double real = 0;
  double imaginary = 0;
  bool operator==(const Complex&) const = default;
};

// An optional argument that is left out.
using Absent = std::monostate;

struct Value;
using List = std::vector<Value>;

// `start:stop:step` in a subscript: three values, each possibly Absent.
struct Slice {
  List parts;
  bool operator==(const Slice&) const;
};

struct Value : std::variant<Absent, bool, int64_t, double, DType, Word, Var,
                            Property, Slice, List, Complex> {
  using variant::variant;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(this);
  }
  template <typename T>
  T* As() {
    return std::get_if<T>(this);
  }
  template <typename T>
  bool Is() const {
    return As<T>() != nullptr;
  }
  template <typename T>
  bool Equals(T other) const {
    return Is<T>() && *As<T>() == other;
  }
  bool IsNumber() const { return Is<bool>() || Is<int64_t>() || Is<double>(); }

  // Returns the tensor whose one element this is, or null.
  const Var* ItemOf() const {
    const auto* property = As<Property>();
    return property != nullptr && property->what == Property::What::kItem
               ? &property->of
               : nullptr;
  }

  // Requires IsNumber().
  double Number() const {
    if (const auto* real = As<double>()) return *real;
    if (const auto* whole = As<int64_t>()) return static_cast<double>(*whole);
    return Equals(true) ? 1 : 0;
  }
};

inline bool Slice::operator==(const Slice&) const = default;

// `number` as the Python type that goes with `dtype`.
inline Value AsPython(double number, DType dtype) {
  if (dtype == DType::kBool) return number != 0;
  return IsWhole(dtype) ? Value(static_cast<int64_t>(number)) : Value(number);
}

inline List ToList(const Dims& dims) { return {dims.begin(), dims.end()}; }

// Calls `visit` on `value`, or on each value inside it if it is a list or a
// slice. V is Value or const Value.
template <typename V, typename Visit>
void ForEachLeaf(V& value, const Visit& visit) {
  auto* list = value.template As<List>();
  if (auto* slice = value.template As<Slice>()) list = &slice->parts;
  if (list == nullptr) {
    visit(value);
    return;
  }
  for (auto& item : *list) ForEachLeaf(item, visit);
}

// Calls `visit` on each variable that `value` mentions, properties included.
template <typename V, typename Visit>
void ForEachVar(V& value, const Visit& visit) {
  ForEachLeaf(value, [&](V& leaf) {
    if (auto* var = leaf.template As<Var>()) visit(*var);
    if (auto* property = leaf.template As<Property>()) visit(property->of);
  });
}

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_VALUE_H_
