#include "src/program/source_rules.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace xf {
namespace {

using Problem = std::optional<std::string>;

bool Holds(DType dtype, double value) {
  const DTypeTraits& traits = Traits(dtype);
  if (!IsWhole(dtype) && !std::isfinite(value)) return true;
  return value >= traits.lowest && value <= traits.highest &&
         (!IsWhole(dtype) ||
          (value == std::trunc(value) && std::abs(value) <= 0x1p53));
}

bool InRange(int64_t n) { return n >= 0 && n <= kMaxElements; }

Problem DynamicProblem(const Source& source) {
  if (source.IsState() || !source.strides.empty() ||
      !source.next_strides.empty())
    return "only a contiguous input can be dynamic";
  std::set<int> dims;
  const auto is_sound = [&](const Dynamic& each) {
    return each.dim >= 0 && each.dim < std::ssize(source.sizes) &&
           dims.insert(each.dim).second;
  };
  if (!std::ranges::all_of(source.dynamic, is_sound) ||
      !WithinLimits(source.SizesIn(1)))
    return "the dynamic dimension or its second size is out of range";
  return std::nullopt;
}

Problem LayoutProblem(const Source& source) {
  const std::string limit = std::to_string(kMaxElements);
  if (!WithinLimits(source.sizes)) {
    return "sizes must not be negative, and the limits are " +
           std::to_string(kMaxRank) + " dimensions and " + limit + " elements";
  }
  if (!source.dynamic.empty()) {
    if (Problem problem = DynamicProblem(source)) return problem;
  }
  for (const int call : {0, 1}) {
    const Dims& strides = call == 0 ? source.strides : source.next_strides;
    if (!strides.empty() && strides.size() != source.sizes.size())
      return "there must be one stride for each dimension";
    if (!std::ranges::all_of(strides, InRange) || !InRange(source.offset) ||
        source.Extent(call) > kMaxElements) {
      return "strides and offset must not be negative, nor reach past " +
             limit + " elements";
    }
  }
  return std::nullopt;
}

// A named dimension as one source sees it: its range, and its two values.
Dims RootOf(const Source& source, const Dynamic& dynamic,
            const NamedDim& named) {
  return {named.min, named.max,
          (source.sizes[dynamic.dim] - named.shift) / named.scale,
          (dynamic.second_size - named.shift) / named.scale};
}

Problem NamedDimProblem(const Program& program, const Source& source,
                        const Dynamic& dynamic, const NamedDim& named) {
  const auto fits = [&](int64_t size) {
    const int64_t root = (size - named.shift) / named.scale;
    return (root * named.scale) + named.shift == size && root >= named.min &&
           root <= named.max;
  };
  if (!std::ranges::all_of(
          Dims{named.id, named.min, named.max, named.scale, named.shift},
          InRange) ||
      named.scale == 0 || named.min >= named.max ||
      !fits(source.sizes[dynamic.dim]) || !fits(dynamic.second_size))
    return "both sizes of a named dimension must be in its range";
  const auto agrees = [&](const Source& other) {
    return std::ranges::all_of(other.dynamic, [&](const Dynamic& each) {
      return !each.named || each.named->id != named.id ||
             each.named->scale == 0 || !InRange(each.named->shift) ||
             RootOf(other, each, *each.named) == RootOf(source, dynamic, named);
    });
  };
  if (agrees(source) && std::ranges::all_of(program.sources, agrees))
    return std::nullopt;
  return "a named dimension must have one range, and one size in each call";
}

Problem RoleProblem(const Source& source) {
  if (source.IsState() ? source.subclass || !source.next.empty()
                       : source.nested) {
    return "'subclass' and 'next' are for inputs, and 'nested' is for state";
  }
  if (source.IsState() &&
      (source.passing != Passing::kPositional || source.number ||
       source.apart || !source.next_strides.empty()))
    return "only an input is passed, or has another layout in the second call";
  if (source.grad && !source.CanTakeGrad())
    return "'grad' is for a plain floating-point input with storage of its own";
  const bool is_python_type = source.dtype == DType::kBool ||
                              source.dtype == DType::kInt64 ||
                              source.dtype == DType::kFloat64;
  if (source.number &&
      (!is_python_type || !source.sizes.empty() || source.offset != 0 ||
       !source.next.empty() || source.base || source.subclass)) {
    return "a number is a bool, an int64 or a float64 with no dimensions, and "
           "is the same in each call";
  }
  return std::nullopt;
}

Problem BaseProblem(const Source* base, const Source& source) {
  if (base == nullptr || base->base || base->number ||
      base->dtype != source.dtype || base->host != source.host ||
      base->IsState() != source.IsState() || !source.data.empty()) {
    return "a base must own its storage and have the same dtype, device and "
           "side (input or state), and it replaces 'data'";
  }
  const auto object = [](const Source& each) {
    return std::tuple(each.sizes, each.strides, each.next_strides, each.offset,
                      each.dynamic, each.subclass, each.apart, each.grad,
                      each.role == Role::kParameter);
  };
  if (source.same && object(source) != object(*base))
    return "'same' needs its base's sizes, layout and class";
  return std::nullopt;
}

}  // namespace

std::optional<std::string> SourceProblem(const Program& program,
                                         const Source& source) {
  if (Problem problem = LayoutProblem(source)) return problem;
  if (Problem problem = RoleProblem(source)) return problem;
  for (const Dynamic& dynamic : source.dynamic) {
    if (!dynamic.named) continue;
    if (Problem problem =
            NamedDimProblem(program, source, dynamic, *dynamic.named))
      return problem;
  }
  for (const auto* values : {&source.data, &source.next}) {
    for (const double value : *values) {
      if (!Holds(source.dtype, value)) {
        return "the data do not fit " + std::string(kDTypeName(source.dtype));
      }
    }
  }
  if (source.base) return BaseProblem(program.FindSource(*source.base), source);
  if (source.same || source.apart) return "'same' and 'apart' need base=NAME";
  if (source.data.empty()) return "it needs data=[...] or base=NAME";
  return std::nullopt;
}

}  // namespace xf
