#include "src/generate/generator.h"

#include "src/generate/sources.h"
#include "src/generate/statements.h"

namespace xf {
namespace {

void MakeDynamic(Source& input, Random& random) {
  if (input.sizes.empty()) input.sizes = {2};
  const size_t dim = random.Below(input.sizes.size());
  // PyTorch specialises sizes 0 and 1.
  input.sizes[dim] = random.Between(3, 5);
  input.dynamic = {static_cast<int>(dim),
                   input.sizes[dim] + random.OneOf({-1, 1, 2})};
  input.strides.clear();
  input.offset = 0;
}

// The sources that are there before any statement asks for one.
Program DrawSeed(const Swarm& swarm, Device device, Random& random) {
  Program seed;
  const bool special =
      swarm.Has(Feature::kDynamic) || swarm.Has(Feature::kSubclass);
  for (int64_t count = random.Between(1, 2); count > 0; --count) {
    Source source = DrawSource(swarm, random, random.Pick(swarm.dtypes()),
                               DrawShape(swarm, random));
    source.var = Var{seed.VarCount()};
    source.host = device != Device::kCpu && random.Chance(weights::kHost);
    if (special && seed.sources.empty()) {
      source.role = Role::kInput;
      source.nested = false;
      source.subclass = swarm.Has(Feature::kSubclass);
      if (swarm.Has(Feature::kDynamic)) MakeDynamic(source, random);
    }
    seed.sources.push_back(source);
    if (swarm.Has(Feature::kSharedSources) && !source.dynamic &&
        !source.subclass) {
      seed.sources.push_back(DrawSharer(source, swarm, random));
      seed.sources.back().var = Var{seed.VarCount()};
    }
  }
  if (swarm.Has(Feature::kSubclass))
    seed.flavor = static_cast<Flavor>(random.Below(kFlavorName.size()));
  if (swarm.Has(Feature::kNesting))
    seed.nesting = static_cast<Nesting>(random.Below(kNestingName.size()));
  return seed;
}

}  // namespace

Generated Generate(const Swarm& swarm, Device device, Random& random) {
  for (;;) {
    const auto length = static_cast<size_t>(
        random.Between(weights::kShortest, weights::kLongest));
    Builder builder(DrawSeed(swarm, device, random), device, swarm, random);
    Grow(builder, length);
    if (auto generated = builder.Finish()) return *std::move(generated);
  }
}

std::optional<Generated> Extend(const Program& program, size_t length,
                                const Swarm& swarm, Device device,
                                Random& random) {
  Builder builder(program, device, swarm, random);
  for (const Statement& statement : program.statements) {
    bool defined = true;
    ForEachOperand(statement, [&](Var var) {
      defined = defined && builder.IsDefined(var);
    });
    if (defined) builder.Append(statement);
  }
  Grow(builder, length);
  return builder.Finish();
}

}  // namespace xf
