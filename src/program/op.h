// An op, as the generator, the evaluator, the printers and the reducer see it.
// Ops are declared in the ops_*.cc files; op_row.h has the notation.

#ifndef EXPORTFUZZ_SRC_PROGRAM_OP_H_
#define EXPORTFUZZ_SRC_PROGRAM_OP_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/names.h"
#include "src/program/value.h"

namespace xf {

enum class Family : uint8_t {
  kView,
  kCreate,
  kConvert,
  kCompute,
  kSubclass,
  kCopy,  // From here to kCustom, the families write to a tensor.
  kInPlace,
  kIndexed,
  kOut,
  kForeach,
  kMetadata,
  kCustom,
  kState,  // It changes which tensors a module or a container holds.
  kData,   // A size or a condition comes from a tensor's values.
  kLayer,
  kControl,  // It marks a block whose body is a function or a submodule.
  kRegion,   // It opens a block that is a `with` statement.
};

inline constexpr auto kFamilyName =
    NamesOf<Family>("view", "create", "convert", "compute", "subclass", "copy",
                    "in-place", "indexed", "out", "foreach", "metadata",
                    "custom", "state", "data", "layer", "control", "region");

// What an op does with a tensor or a number that it is given.
enum class Access : uint8_t {
  kRead,       // Its values go into the result.
  kAlias,      // The result is a view of it, or else a copy.
  kMeta,       // Only its shape, dtype or device matter; or it is a size.
  kIndex,      // Its values are positions or a mask.
  kUpdate,     // Read, then written.
  kOverwrite,  // Written without being read.
  kReshape,    // Its shape, strides or storage change.
};

inline constexpr auto kAccessName = NamesOf<Access>(
    "read", "alias", "meta", "index", "update", "overwrite", "reshape");

// What has to hold for the result to be exact on every backend.
enum class Math : uint8_t {
  kMoves,         // Values are only moved and cast.
  kCompares,      // The result is an operand, a rounded one, or a truth value.
  kSum,           // Adds operands, scaled by its numbers.
  kProduct,       // Multiplies operands, and may add them.
  kPower,         // Multiplies a tensor by itself.
  kQuotient,      // True division by the last operand.
  kRemainder,     // Rounded division by the last operand, or its remainder.
  kAffine,        // Multiplies its first operands by weights, and adds biases.
  kRounds,        // It cannot be exact, so its result carries an error bound.
  kSequence,      // Computes values from its numbers alone.
  kReinterprets,  // Reads the same bytes as another dtype.
  kDraws,         // Its result depends on the stream of random numbers.
};

// Bits. The first group restricts the first tensor that is drawn.
enum Trait : uint32_t {
  kRank1 = 1 << 0,  // At least one dimension.
  kRank2 = 1 << 1,
  kRank3 = 1 << 2,
  kMatrix = 1 << 3,  // Exactly two.
  kFloats = 1 << 4,
  kBits = 1 << 5,  // Integer or bool.
  kNumbers = 1 << 6,
  kBools = 1 << 7,
  kFilled = 1 << 8,  // Not empty.

  kPointwise = 1 << 9,    // May read the very tensor that it writes.
  kReduces = 1 << 10,     // Combines many elements into one.
  kScatters = 1 << 11,    // Repeated positions race, unless it accumulates.
  kUnfilled = 1 << 12,    // Leaves new memory uninitialised.
  kRestrides = 1 << 13,   // Addresses the storage rather than the tensor.
  kPicks = 1 << 14,       // Returns several tensors.
  kPythonOnly = 1 << 15,  // No ATen overload; see eval/builtins.h.
  kNoResult = 1 << 16,
  kOfComplex = 1 << 17,  // It takes or gives complex numbers only.
  kOpens = 1 << 18,      // It begins a block; see blocks.h.
  kCloses = 1 << 19,
  kCarries = 1 << 20,  // Its block hands a tensor from each round to the next.
  kConjugates = 1 << 21,  // It gives a conjugate view of a complex tensor.
  kOfGradients =
      1 << 22,  // It is of interest only for what autograd makes of it.
};

struct Param {
  std::string name;
  Access access = Access::kRead;
  std::string recipe;  // How to draw it, unless there are choices.
  List choices;
  bool optional = false;
  bool aten_only = false;  // Only torch.ops.aten takes it.
  bool positional_only = false;
  bool keyword_only = false;

  bool Writes() const { return access >= Access::kUpdate; }
};

// One way to write the op in Python.
struct Spelling {
  std::string name;
  std::string pattern;
  bool is_expression = true;  // False for `x += 1` and `x[0] = 1`.
};

struct Op {
  std::string name;  // The ATen name and overload, as in "to.dtype".
  Family family = Family::kView;
  Math math = Math::kMoves;
  uint32_t traits = 0;
  std::vector<Param> params;
  std::vector<Spelling> spellings;  // The first is the canonical one.
  size_t index = 0;                 // In AllOps().

  bool Has(Trait trait) const { return (traits & trait) != 0; }
  bool Writes() const {
    return family >= Family::kCopy && family <= Family::kCustom;
  }
  // Whether it is left to the swarms that have its part; see generate/parts.h.
  bool NeedsItsPart() const {
    return Has(kOfComplex) || Has(kOfGradients) || math == Math::kRounds ||
           math == Math::kDraws;
  }
  bool MarksBlock() const { return family >= Family::kControl; }
  // Whether it is a marker that only follows a block's first.
  bool ContinuesBlock() const {
    return MarksBlock() && (!Has(kOpens) || Has(kCloses));
  }
  // The name without its overload.
  std::string_view Stem() const {
    return std::string_view(name).substr(0, name.find('.'));
  }
  // -1 if there is none.
  int FindParam(std::string_view param) const;
};

std::span<const Op> AllOps();

// Null if there is none.
const Op* FindOp(std::string_view name);

// For names that the code itself spells out.
const Op& OpNamed(std::string_view name);

// ATen ops that the table leaves out on purpose.
struct Exclusion {
  std::string_view stems;  // Separated by spaces.
  std::string_view reason;
};

std::span<const Exclusion> Exclusions();

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_OP_H_
