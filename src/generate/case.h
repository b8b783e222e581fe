// A case of the sweep, and the steps that constructing any of them takes.

#ifndef EXPORTFUZZ_SRC_GENERATE_CASE_H_
#define EXPORTFUZZ_SRC_GENERATE_CASE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "src/generate/builder.h"

namespace xf {

struct Case {
  std::string text;  // This is the program, in the .xf form.
  // These three place it on the scorecard.
  std::string table;
  std::string row;
  std::string column;
  int tier = 1;
};

enum class Layout : uint8_t { kContiguous, kTransposed, kGapped, kExpanded };
inline constexpr auto kLayoutName =
    NamesOf<Layout>("contiguous", "transposed", "gapped", "expanded");

// The tensor that a case works on.
struct Specimen {
  DType dtype = DType::kFloat32;
  Dims sizes = {3, 4};
  Layout layout = Layout::kContiguous;
  std::optional<Role> role = Role::kInput;  // Without one, it is computed.
  // An input may be dynamic or of a subclass, or meet values from data.
  std::optional<Feature> feature = std::nullopt;
};

// Returns a source like the specimen, for `Builder::AddSource`.
Source SourceOf(const Specimen& specimen, Random& random);
Var AddSpecimen(Builder& builder, const Specimen& specimen);

// Returns the program with every intermediate as an output. It is empty if the
// second call would lose a statement.
std::optional<Program> FinishCase(Builder& builder);

// Makes the program return each of its tensors, if it stays valid.
void ReturnEverything(Program& program, Device device);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_CASE_H_
