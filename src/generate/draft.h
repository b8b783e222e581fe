// A statement whose arguments are being drawn, and what recipes share.
// A recipe reads earlier arguments from the statement itself, so any one
// argument can be drawn again later.

#ifndef EXPORTFUZZ_SRC_GENERATE_DRAFT_H_
#define EXPORTFUZZ_SRC_GENERATE_DRAFT_H_

#include <optional>
#include <span>
#include <string_view>

#include "src/generate/builder.h"

namespace xf {

struct Draft {
  Builder& builder;
  const Statement& statement;
  size_t param;  // The one being drawn.
  Random& random = builder.random();

  const Op& op() const { return *statement.op; }
  bool Writes() const { return op().params[param].Writes(); }
  // Whether the swarm has the feature and the coin comes up.
  bool Wants(Feature feature, double chance) const {
    return builder.swarm().Has(feature) && random.Chance(chance);
  }

  // The statement's first tensor; a float32 scalar if it has none yet. A copy,
  // because adding a source moves what the machine knows.
  TensorInfo Self() const;
  TensorInfo InfoOf(const Value& value) const;
  // An earlier integer argument, or `otherwise`.
  int64_t Integer(std::string_view name, int64_t otherwise) const;
  // An earlier list of integers, or a shape; empty if it is anything else.
  Dims Integers(std::string_view name) const;
  // The latest argument that names a dimension, made non-negative; else 0.
  int64_t Dim() const;
  // The size of Self() along Dim(); 1 at rank 0.
  int64_t Extent() const;
  // The dtype that numbers given to this statement end up in.
  DType TargetDType() const;

  DType AnyDType() const { return random.Pick(builder.swarm().dtypes()); }
  // `position`, or the same place counted from the end.
  int64_t EitherWay(int64_t position, int64_t size) const;
  // A shape that broadcasts to `sizes`.
  Dims Broadcastable(Dims sizes) const;

  // An existing tensor that suits and lives beside Self(), or a new source.
  Var Operand(const Builder::Suits& suits, DType dtype, Dims sizes) const;
  Var Exactly(DType dtype, const Dims& sizes) const;
  // A tensor with these very values, as a literal or a source.
  Value Constant(DType dtype, const Dims& sizes,
                 const std::vector<double>& values) const;
  // A new input beside Self(), with other values in the second call.
  Var Varying(DType dtype, Dims sizes, std::vector<double> first,
              std::vector<double> second) const;
  // The item of a new input in [lowest, highest], after checks that say so.
  Value CheckedItem(int64_t lowest, int64_t highest) const;
  // The size of a dynamic dimension, at times, if the program has one.
  std::optional<Value> DynamicSize() const;
};

// Absent means that the recipe found nothing to draw.
using Recipe = Value (*)(const Draft&);

struct NamedRecipe {
  std::string_view name;
  Recipe draw;
};

std::span<const NamedRecipe> TensorRecipes();
std::span<const NamedRecipe> IndexRecipes();
std::span<const NamedRecipe> ShapeRecipes();
std::span<const NamedRecipe> ScalarRecipes();
std::span<const NamedRecipe> ModelRecipes();

// Whether the op's traits allow this as its first tensor.
bool TakesSubject(const Op& op, const TensorInfo& info);

// Nested lists of `values`, in row-major order.
Value Nested(std::span<const double> values, std::span<const int64_t> sizes,
             DType dtype);

// Counts from the end if `dim` is negative; 1 at rank 0.
int64_t SizeAt(const TensorInfo& info, int64_t dim);

bool BroadcastsTo(const Dims& from, const Dims& to);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_DRAFT_H_
