// Stored names for the values of an enum, as an array in the enum's order.

#ifndef EXPORTFUZZ_SRC_BASE_NAMES_H_
#define EXPORTFUZZ_SRC_BASE_NAMES_H_

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace xf {

template <typename Enum, size_t N>
struct Names {
  std::array<std::string_view, N> names;

  constexpr std::string_view operator()(Enum value) const {
    return names.at(static_cast<size_t>(value));
  }

  constexpr std::optional<Enum> Find(std::string_view name) const {
    for (size_t i = 0; i < N; ++i) {
      if (names[i] == name) return static_cast<Enum>(i);
    }
    return std::nullopt;
  }

  std::vector<std::string> All() const { return {names.begin(), names.end()}; }
  constexpr size_t size() const { return N; }
};

template <typename Enum, typename... Strings>
constexpr Names<Enum, sizeof...(Strings)> NamesOf(Strings... names) {
  return {{names...}};
}

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_BASE_NAMES_H_
