#include "src/program/program.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace xf {
namespace {

int64_t Extent(const Source& source, int call) {
  const Dims sizes = source.SizesIn(call);
  if (Count(sizes) == 0) return source.offset;
  if (source.strides.empty()) return source.offset + Count(sizes);
  int64_t last = source.offset;
  for (size_t i = 0; i < sizes.size(); ++i) {
    last += (sizes[i] - 1) * source.strides[i];
  }
  return last + 1;
}

bool Holds(DType dtype, double value) {
  const DTypeTraits& traits = Traits(dtype);
  if (IsFloat(dtype) && !std::isfinite(value)) return true;
  return value >= traits.lowest && value <= traits.highest &&
         (IsFloat(dtype) ||
          (value == std::trunc(value) && std::abs(value) <= 0x1p53));
}

std::optional<std::string> LayoutProblem(const Source& source) {
  const std::string limit = std::to_string(kMaxElements);
  const auto in_range = [](int64_t n) { return n >= 0 && n <= kMaxElements; };
  if (!WithinLimits(source.sizes)) {
    return "sizes must not be negative, and the limits are " +
           std::to_string(kMaxRank) + " dimensions and " + limit + " elements";
  }
  if (!source.strides.empty() && source.strides.size() != source.sizes.size()) {
    return "there must be one stride for each dimension";
  }
  if (!std::ranges::all_of(source.strides, in_range) ||
      !in_range(source.offset) || Extent(source, 0) > kMaxElements) {
    return "strides and offset must not be negative, nor reach past " + limit +
           " elements";
  }
  if (!source.dynamic) return std::nullopt;
  if (source.IsState() || source.base || !source.strides.empty() ||
      source.offset != 0) {
    return "only a contiguous input with its own storage can be dynamic";
  }
  if (source.dynamic->dim < 0 ||
      source.dynamic->dim >= std::ssize(source.sizes) ||
      !WithinLimits(source.SizesIn(1))) {
    return "the dynamic dimension or its second size is out of range";
  }
  return std::nullopt;
}

}  // namespace

Dims Source::SizesIn(int call) const {
  Dims result = sizes;
  if (call == 1 && dynamic) result[dynamic->dim] = dynamic->second_size;
  return result;
}

Dims Source::StridesIn(int call) const {
  return strides.empty() ? ContiguousStrides(SizesIn(call)) : strides;
}

const Value& Statement::Arg(std::string_view name) const {
  static const Value kAbsent;
  const int index = op->FindParam(name);
  return index < 0 ? kAbsent : args[index];
}

const Source* Program::FindSource(Var var) const {
  const auto found = std::ranges::find(sources, var, &Source::var);
  return found == sources.end() ? nullptr : &*found;
}

int Program::VarCount() const {
  int count = 0;
  for (const Source& source : sources) {
    count = std::max(count, source.var.id + 1);
  }
  for (const Statement& statement : statements) {
    if (statement.result) count = std::max(count, statement.result->id + 1);
  }
  return count;
}

bool Program::UsesSubclass() const {
  return std::ranges::any_of(sources, &Source::subclass) ||
         std::ranges::any_of(statements, [](const Statement& statement) {
           return statement.op->family == Family::kSubclass;
         });
}

int64_t Program::StorageSize(const Source& owner, int call) const {
  int64_t size = Extent(owner, call);
  for (const Source& source : sources) {
    if (source.base == owner.var) size = std::max(size, Extent(source, call));
  }
  return size;
}

bool Program::IsPlain(const Source& source) const {
  return source.strides.empty() && source.offset == 0 && !source.base &&
         std::ranges::none_of(sources, [&](const Source& other) {
           return other.base == source.var;
         });
}

bool WithinLimits(std::span<const int64_t> sizes) {
  double count = 1;
  for (const int64_t size : sizes) {
    if (size < 0) return false;
    count *= static_cast<double>(std::max<int64_t>(size, 1));
  }
  return sizes.size() <= kMaxRank && count <= kMaxElements;
}

int64_t Count(const Dims& sizes) {
  int64_t count = 1;
  for (const int64_t size : sizes) count *= size;
  return count;
}

Dims ContiguousStrides(const Dims& sizes) {
  Dims strides(sizes.size(), 1);
  for (size_t i = sizes.size(); i > 1; --i) {
    strides[i - 2] = strides[i - 1] * std::max<int64_t>(sizes[i - 1], 1);
  }
  return strides;
}

std::vector<std::string> VarNames(const Program& program) {
  std::vector<std::string> names(program.VarCount());
  std::map<char, int> counts;
  const auto name = [&](Var var, char prefix) {
    names[var.id] = prefix + std::to_string(counts[prefix]++);
  };
  constexpr std::string_view kPrefixByRole = "xbbpc";
  for (const Source& source : program.sources) {
    name(source.var, kPrefixByRole[static_cast<size_t>(source.role)]);
  }
  for (const Statement& statement : program.statements) {
    if (statement.result) name(*statement.result, 'v');
  }
  return names;
}

std::optional<std::string> SourceProblem(const Program& program,
                                         const Source& source) {
  if (auto problem = LayoutProblem(source)) return problem;
  if (source.IsState() ? source.subclass || !source.next.empty()
                       : source.nested) {
    return "'subclass' and 'next' are for inputs, and 'nested' is for state";
  }
  for (const auto* values : {&source.data, &source.next}) {
    for (const double value : *values) {
      if (!Holds(source.dtype, value)) {
        return "the data do not fit " + std::string(kDTypeName(source.dtype));
      }
    }
  }
  if (!source.base) {
    if (source.data.empty()) return "it needs data=[...] or base=NAME";
    return std::nullopt;
  }
  const Source* base = program.FindSource(*source.base);
  if (base == nullptr || base->base || base->dynamic ||
      base->dtype != source.dtype || base->host != source.host ||
      base->IsState() != source.IsState() || !source.data.empty()) {
    return "a base must own its storage and have the same dtype, device and "
           "side (input or state), and it replaces 'data'";
  }
  return std::nullopt;
}

}  // namespace xf
