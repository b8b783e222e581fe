// A program: a flat list of statements over inputs and module state.

#ifndef EXPORTFUZZ_SRC_PROGRAM_PROGRAM_H_
#define EXPORTFUZZ_SRC_PROGRAM_PROGRAM_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/base/names.h"
#include "src/program/op.h"
#include "src/program/value.h"

namespace xf {

inline constexpr size_t kMaxStatements = 100'000;
inline constexpr size_t kMaxRank = 16;
inline constexpr int kMaxCalls = 8;
inline constexpr int kMaxDepth = 8;  // Of nested blocks.
inline constexpr int64_t kMaxElements = int64_t{1} << 22;
// A source with more elements is printed as a pattern that repeats, and travels
// as raw bytes.
inline constexpr int64_t kLargeSource = 256;

// The device under test.
enum class Device : uint8_t { kCpu, kSim, kCuda };
inline constexpr auto kDeviceName = NamesOf<Device>("cpu", "sim", "cuda");

enum class Role : uint8_t {
  kInput,
  kBuffer,
  kTransient,  // A non-persistent buffer.
  kParameter,
  kAttribute,  // A plain tensor attribute, which export lifts as a constant.
};
inline constexpr auto kRoleName =
    NamesOf<Role>("input", "buffer", "transient", "parameter", "attribute");

// What the program's one tensor subclass does.
enum class Flavor : uint8_t {
  kPassthrough,  // __torch_function__ only forwards.
  kCounting,     // It also counts its calls.
  kHook,         // It overrides one op.
  kMethod,       // The class overrides a method.
  kAttribute,    // The class overrides an attribute.
  kWrapper,      // A wrapper subclass with __torch_dispatch__.
};
inline constexpr auto kFlavorName = NamesOf<Flavor>(
    "passthrough", "counting", "hook", "method", "attribute", "wrapper");

inline bool Overrides(Flavor flavor) {
  return flavor >= Flavor::kHook && flavor <= Flavor::kAttribute;
}

// The container in which forward() returns its outputs.
enum class Nesting : uint8_t { kTuple, kList, kDict, kTree };
inline constexpr auto kNestingName =
    NamesOf<Nesting>("tuple", "list", "dict", "tree");

// How the caller hands an input over.
enum class Passing : uint8_t { kPositional, kInDict, kInList, kKeyword };
inline constexpr auto kPassingName =
    NamesOf<Passing>("positional", "in_dict", "in_list", "keyword");

// A `torch.export.Dim` with its range, and the size scale * Dim + shift.
struct NamedDim {
  int64_t id = 0;
  int64_t min = 2;
  int64_t max = 2;
  int64_t scale = 1;
  int64_t shift = 0;
  bool operator==(const NamedDim&) const = default;
};

// An input dimension that has another size in the second call.
struct Dynamic {
  int dim = 0;
  int64_t second_size = 0;
  std::optional<NamedDim> named =
      std::nullopt;  // Without it, this is Dim.AUTO.
  bool operator==(const Dynamic&) const = default;
};

// A tensor that exists before the first statement.
struct Source {
  Var var;
  Role role = Role::kInput;
  DType dtype = DType::kFloat32;
  Dims sizes;
  Dims strides;  // Empty if contiguous.
  int64_t offset = 0;
  std::optional<Var> base;   // An earlier source whose storage it shares.
  std::vector<double> data;  // Repeats to fill the storage. Unused with a base.
  std::vector<double> next;  // An input's data in the second call, if other.
  std::vector<Dynamic> dynamic;
  bool host = false;      // On the CPU, whatever the device under test.
  bool subclass = false;  // An input of the program's subclass.
  bool nested = false;    // State that belongs to a submodule.
  bool same = false;      // It is its base itself, under another name.
  bool apart =
      false;  // In the second call, it has a copy of its base's storage.
  Dims next_strides;  // An input's strides in the second call, if other.
  Passing passing = Passing::kPositional;
  bool number = false;  // A Python number, which only `item` reads.
  bool grad = false;    // An input that requires grad.

  bool IsState() const { return role != Role::kInput; }
  bool RequiresGrad() const {
    return grad || (role == Role::kParameter && IsFloat(dtype));
  }
  bool CanTakeGrad() const {
    return !IsState() && IsFloat(dtype) && Traits(dtype).bytes > 1 && !number &&
           !subclass && (!base || same);
  }
  // `call` is 0 or 1. Later calls take those two sets of inputs in turn.
  Dims SizesIn(int call) const;
  Dims StridesIn(int call) const;
  // How many elements of its storage it reaches over.
  int64_t Extent(int call) const;
  const std::vector<double>& DataIn(int call) const {
    return call == 1 && !next.empty() ? next : data;
  }
  bool operator==(const Source&) const = default;
};

struct Statement {
  const Op* op = nullptr;
  List args;  // One for each of the op's params.
  std::optional<Var> result;
  int pick = 0;           // Which result, if the op returns several.
  size_t spelling = 0;    // Index into the op's spellings.
  bool keywords = false;  // Pass arguments by name wherever Python allows.
  bool no_grad = false;
  bool submodule = false;  // Adjacent ones form a child module's forward().

  // Absent if the op has no such parameter.
  const Value& Arg(std::string_view name) const;
  bool operator==(const Statement&) const = default;
};

struct Program {
  std::vector<Source> sources;
  std::vector<Statement> statements;
  std::vector<Var> outputs;
  Nesting nesting = Nesting::kTuple;
  Flavor flavor = Flavor::kPassthrough;
  int calls = 2;
  // Between calls, the caller overwrites the results that only it holds.
  bool caller_writes = false;

  // Null if `var` is a statement's result.
  const Source* FindSource(Var var) const;
  // One more than the largest id in use.
  int VarCount() const;
  bool UsesSubclass() const;
  bool Uses(Family family) const;
  bool Uses(Math math) const;
  bool Uses(std::string_view op) const;
  // Whether any result carries an error bound.
  bool Rounds() const { return Uses(Math::kRounds) || Uses(Math::kDraws); }
  bool IsLarge() const;
  // Whether an input's strides or overlap differ between the calls.
  bool ChangesLayout() const;
  // Whether an input has a dynamic dimension.
  bool IsDynamic() const;
  // Returns its sources and settings, with no statements or outputs.
  Program Header() const;
  // How many elements the storage that `owner` owns needs, sharers included.
  int64_t StorageSize(const Source& owner, int call) const;
  // Whether it is contiguous and alone in its storage.
  bool IsPlain(const Source& source) const;
  bool operator==(const Program&) const = default;
};

// Of rank and elements. An empty dimension counts as 1, so it excuses no other.
bool WithinLimits(std::span<const int64_t> sizes);
int64_t Count(const Dims& sizes);
Dims ContiguousStrides(const Dims& sizes);

// Calls `visit` on each variable that the statement's arguments mention.
template <typename S, typename Visit>
void ForEachOperand(S& statement, const Visit& visit) {
  for (auto& arg : statement.args) ForEachVar(arg, visit);
}

// The names of the text form and of printed Python, by variable id: x0, b0,
// p0, c0 and v0 for inputs, buffers, parameters, attributes and results.
std::vector<std::string> VarNames(const Program& program);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_PROGRAM_H_
