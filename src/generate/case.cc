#include "src/generate/case.h"

#include <algorithm>
#include <span>

#include "src/generate/data.h"
#include "src/program/edit.h"

namespace xf {
namespace {

Dims StridesOf(Dims sizes, Layout layout) {
  if (layout == Layout::kContiguous || sizes.empty()) return {};
  if (layout == Layout::kTransposed) std::ranges::reverse(sizes);
  Dims strides = ContiguousStrides(sizes);
  if (layout == Layout::kTransposed) std::ranges::reverse(strides);
  if (layout == Layout::kExpanded) strides[0] = 0;
  if (layout == Layout::kGapped) {
    for (int64_t& stride : strides) stride *= 2;
  }
  return layout == Layout::kTransposed && sizes.size() == 1 ? Dims() : strides;
}

}  // namespace

Source SourceOf(const Specimen& specimen, Random& random) {
  // More values than this would be too large for products to be exact.
  constexpr int64_t kPeriod = 13;
  Source source{.role = specimen.role.value_or(Role::kInput),
                .dtype = specimen.dtype,
                .sizes = specimen.sizes,
                .strides = StridesOf(specimen.sizes, specimen.layout),
                .offset = specimen.layout == Layout::kGapped ? 1 : 0};
  source.subclass = specimen.feature == Feature::kSubclass;
  source.grad = specimen.feature == Feature::kGradients && source.CanTakeGrad();
  if (specimen.feature == Feature::kDynamic)
    source.dynamic = {{.dim = 0, .second_size = source.sizes[0] + 1}};
  const int64_t count = std::clamp<int64_t>(
      source.Extent(0) * (IsComplex(source.dtype) ? 2 : 1), 1, kPeriod);
  source.data = DrawDistinct(source.dtype, count, random);
  if (!source.IsState())
    source.next = DrawDistinct(source.dtype, count, random);
  return source;
}

Var AddSpecimen(Builder& builder, const Specimen& specimen) {
  const Var source = builder.AddSource(SourceOf(specimen, builder.random()));
  if (specimen.role) return source;
  const Value copy = builder.Emit("clone", {source});
  return copy.Is<Var>() ? *copy.As<Var>() : source;
}

std::optional<Program> FinishCase(Builder& builder) {
  const size_t length = builder.program().statements.size();
  std::vector<Var> results;
  for (const Statement& statement : builder.program().statements) {
    if (statement.result) results.push_back(*statement.result);
  }
  std::optional<Generated> done = builder.Finish(std::move(results));
  if (!done || done->program.statements.size() != length) return std::nullopt;
  DropUnusedSources(done->program);
  Renumber(done->program);
  return std::move(done->program);
}

void ReturnEverything(Program& program, Device device) {
  std::vector<Var> others;
  for (const Statement& statement : program.statements) {
    if (statement.result &&
        std::ranges::count(program.outputs, *statement.result) == 0)
      others.push_back(*statement.result);
  }
  const auto add = [&](std::span<const Var> more) {
    const size_t count = program.outputs.size();
    program.outputs.insert(program.outputs.end(), more.begin(), more.end());
    if (!Evaluate(program, device).valid()) program.outputs.resize(count);
    return program.outputs.size() > count;
  };
  if (others.empty() || add(others)) return;
  for (const Var& var : others) add({&var, 1});
}

}  // namespace xf
