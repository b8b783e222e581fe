#include "src/generate/seed.h"

#include <algorithm>

#include "src/generate/sources.h"

namespace xf {
namespace {

void Add(Program& seed, Source source) {
  source.var = Var{seed.VarCount()};
  seed.sources.push_back(std::move(source));
}

void MakeDynamic(Source& input, Random& random) {
  if (input.sizes.empty()) input.sizes = {2};
  const size_t dim = random.Below(input.sizes.size());
  // PyTorch specialises sizes 0 and 1.
  input.sizes[dim] = random.Between(3, 5);
  input.dynamic = {
      {static_cast<int>(dim), input.sizes[dim] + random.OneOf({-1, 1, 2})}};
  input.strides.clear();
  input.next_strides.clear();
  input.offset = 0;
}

void NameDimensions(Source& input, Random& random) {
  const int other =
      (input.dynamic[0].dim + 1) % static_cast<int>(input.sizes.size());
  if (input.sizes.size() > 1 && random.Chance(weights::kSecondNamedDim)) {
    // Equal examples tempt a tracer to take two dimensions for one.
    input.sizes[other] =
        random.OneOf<int64_t>({input.sizes[input.dynamic[0].dim], 2});
    input.dynamic.push_back({other, input.sizes[other] + random.Between(0, 1)});
  }
  int64_t id = 0;
  for (Dynamic& each : input.dynamic) {
    if (random.Chance(weights::kSpecialSize))
      (random.Below(2) == 0 ? input.sizes[each.dim] : each.second_size) =
          random.Between(0, 1);
    const auto [least, most] =
        std::minmax(input.sizes[each.dim], each.second_size);
    each.named = NamedDim{id++, std::min<int64_t>(least, 2),
                          most + random.OneOf({1, 3, 60})};
  }
}

// Another input whose dimensions are those of `first`, or derive from them.
Source DrawRelative(const Source& first, const Swarm& swarm, Random& random) {
  Source relative = first;
  relative.subclass = false;
  std::ranges::reverse(relative.data);
  if (!first.subclass && swarm.Has(Feature::kSharedSources)) {
    relative.base = first.var;
    relative.offset = random.Between(0, 2);
    relative.data.clear();
    relative.next.clear();
  }
  Dynamic& dynamic = relative.dynamic[0];
  if (dynamic.named && random.Chance(weights::kSecondNamedDim)) {
    NamedDim& named = *dynamic.named;
    (random.Below(2) == 0 ? named.scale : named.shift) += 1;
    for (int64_t* size : {&relative.sizes[dynamic.dim], &dynamic.second_size})
      *size = (*size * named.scale) + named.shift;
  }
  return relative;
}

// State under two names, tied parameters, or one tensor for two arguments.
void AddTwins(Program& seed, const Swarm& swarm, Random& random) {
  Source first = DrawSource(swarm, random, random.Pick(swarm.dtypes()),
                            DrawShape(swarm, random));
  first.role = random.OneOf(
      {Role::kBuffer, Role::kBuffer, Role::kParameter, Role::kInput});
  first.nested = false;
  if (first.IsState()) {
    first.passing = Passing::kPositional;
    first.next.clear();
    first.next_strides.clear();
  }
  Add(seed, first);
  Source second = seed.sources.back();
  second.base = second.var;
  second.same = true;
  second.data.clear();
  second.next.clear();
  second.nested = second.IsState() && random.Chance(weights::kNested);
  if (second.role == Role::kBuffer)
    second.role = random.OneOf(
        {Role::kBuffer, Role::kBuffer, Role::kTransient, Role::kAttribute});
  Add(seed, std::move(second));
}

}  // namespace

Program DrawSeed(const Swarm& swarm, Device device, Random& random) {
  Program seed;
  const bool named = swarm.Has(Feature::kNamedDimensions);
  const bool dynamic = named || swarm.Has(Feature::kDynamic) ||
                       swarm.Has(Feature::kDynamicSizes);
  for (int64_t count = random.Between(1, 2); count > 0; --count) {
    if (named && !seed.sources.empty()) {
      Add(seed, DrawRelative(seed.sources[0], swarm, random));
      continue;
    }
    Source source = DrawSource(swarm, random, random.Pick(swarm.dtypes()),
                               DrawShape(swarm, random));
    source.host = device != Device::kCpu && random.Chance(weights::kHost);
    if ((dynamic || swarm.Has(Feature::kSubclass)) && seed.sources.empty()) {
      source.role = Role::kInput;
      source.nested = false;
      source.subclass = swarm.Has(Feature::kSubclass);
      if (dynamic) MakeDynamic(source, random);
      if (named) NameDimensions(source, random);
    }
    Add(seed, source);
    if (swarm.Has(Feature::kSharedSources) && source.dynamic.empty() &&
        !source.subclass)
      Add(seed, DrawSharer(seed.sources.back(), swarm, random));
  }
  if (swarm.Has(Feature::kTwoNames)) AddTwins(seed, swarm, random);
  for (Source& source : seed.sources) {
    DrawGrad(source, swarm, random);
    if (source.same && source.base)
      source.grad = seed.FindSource(*source.base)->grad;
  }
  if (swarm.Has(Feature::kSubclass))
    seed.flavor = static_cast<Flavor>(random.Below(kFlavorName.size()));
  if (swarm.Has(Feature::kNesting))
    seed.nesting = static_cast<Nesting>(random.Below(kNestingName.size()));
  if (swarm.Has(Feature::kMoreCalls)) {
    seed.caller_writes = random.Chance(weights::kCallerWrites);
    if (!seed.caller_writes || random.Chance(weights::kMoreCalls))
      seed.calls = random.OneOf({3, 4});
  }
  return seed;
}

}  // namespace xf
