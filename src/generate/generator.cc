#include "src/generate/generator.h"

#include "src/generate/seed.h"
#include "src/generate/statements.h"

namespace xf {

Generated Generate(const Swarm& swarm, Device device, Random& random) {
  for (;;) {
    const auto length = static_cast<size_t>(
        swarm.length() -
        random.Between(0, weights::kLongest - weights::kShortest));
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
