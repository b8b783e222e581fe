#include "tests/generate/samples.h"

#include <algorithm>

#include "src/generate/sources.h"
#include "src/generate/statements.h"

namespace xf {

std::vector<Generated> Sample(size_t count, Device device, Random& random) {
  std::vector<Generated> samples;
  while (samples.size() < count) {
    const Swarm swarm = Swarm::Draw(random);
    for (int i = 0; i < 4 && samples.size() < count; ++i) {
      samples.push_back(Generate(swarm, device, random));
    }
  }
  return samples;
}

std::vector<Generated> SampleOf(const Part& part, size_t count, Device device,
                                Random& random) {
  std::vector<Generated> samples;
  while (samples.size() < count) {
    Swarm swarm = Swarm::Draw(random);
    swarm.Add(part, random);
    samples.push_back(Generate(swarm, device, random));
  }
  return samples;
}

std::optional<Generated> SampleOf(const Op& op, size_t spelling, Device device,
                                  Random& random) {
  Program seed;
  if (op.family == Family::kSubclass) {
    seed.flavor = Flavor::kHook;
    seed.sources = {{.var = {0}, .sizes = {2}, .data = {1}, .subclass = true}};
  }
  const Swarm swarm = Swarm::Everything();
  for (int attempt = 0; attempt < 5'000; ++attempt) {
    Builder builder(seed, device, swarm, random);
    // A block starts from a tensor that is there already.
    if (op.MarksBlock()) AppendRandom(builder, OpNamed("add.Scalar"));
    const auto is_wanted = [&](const Statement& each) {
      return each.op == &op && each.spelling == spelling;
    };
    if (!AppendRandom(builder,
                      op.ContinuesBlock()
                          ? OpNamed(op.name == "else" ? "cond" : "scan")
                          : op) ||
        std::ranges::none_of(builder.program().statements, is_wanted)) {
      continue;
    }
    // Uninitialised memory shows only once something fills it.
    if (op.Has(kUnfilled)) AppendRandom(builder, OpNamed("fill_.Scalar"));
    const size_t length = builder.program().statements.size();
    std::optional<Generated> generated = builder.Finish();
    if (generated && generated->program.statements.size() == length) {
      return generated;
    }
  }
  return std::nullopt;
}

}  // namespace xf
