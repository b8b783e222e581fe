#include "src/program/program.h"

#include <algorithm>
#include <map>

namespace xf {

int64_t Source::Extent(int call) const {
  const Dims shape = SizesIn(call);
  if (Count(shape) == 0) return offset;
  const Dims steps = StridesIn(call);
  int64_t last = offset;
  for (size_t i = 0; i < shape.size(); ++i) last += (shape[i] - 1) * steps[i];
  return last + 1;
}

Dims Source::SizesIn(int call) const {
  Dims result = sizes;
  for (const Dynamic& each : dynamic) {
    if (call == 1) result[each.dim] = each.second_size;
  }
  return result;
}

Dims Source::StridesIn(int call) const {
  if (call == 1 && !next_strides.empty()) return next_strides;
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
         Uses(Family::kSubclass);
}

bool Program::Uses(Family family) const {
  return std::ranges::any_of(statements, [&](const Statement& statement) {
    return statement.op->family == family;
  });
}

bool Program::Uses(std::string_view op) const {
  return std::ranges::any_of(statements, [&](const Statement& statement) {
    return statement.op->name == op;
  });
}

bool Program::Uses(Math math) const {
  return std::ranges::any_of(statements, [&](const Statement& statement) {
    return statement.op->math == math;
  });
}

bool Program::IsLarge() const {
  return std::ranges::any_of(sources, [](const Source& source) {
    return Count(source.sizes) > kLargeSource;
  });
}

bool Program::IsDynamic() const {
  return std::ranges::any_of(
      sources, [](const Source& source) { return !source.dynamic.empty(); });
}

bool Program::ChangesLayout() const {
  return std::ranges::any_of(sources, [](const Source& source) {
    return source.apart || !source.next_strides.empty();
  });
}

Program Program::Header() const {
  return {.sources = sources,
          .nesting = nesting,
          .flavor = flavor,
          .calls = calls,
          .caller_writes = caller_writes};
}

int64_t Program::StorageSize(const Source& owner, int call) const {
  int64_t size = owner.Extent(call);
  for (const Source& source : sources) {
    if (source.base == owner.var) size = std::max(size, source.Extent(call));
  }
  return size;
}

bool Program::IsPlain(const Source& source) const {
  return source.strides.empty() && source.next_strides.empty() &&
         source.offset == 0 && !source.base &&
         std::ranges::none_of(sources, [&](const Source& other) {
           return other.base == source.var && !other.same;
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

}  // namespace xf
