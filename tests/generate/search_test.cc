// The native lane finds a real fault from generated programs alone.

#include <algorithm>
#include <ctime>

#include "src/eval/functionalize.h"
#include "src/generate/generator.h"
#include "src/oracle/oracle.h"
#include "tests/support/seeded_test.h"

namespace xf {
namespace {

Kind KindOfDifference(const Program& program, const EagerRun& eager) {
  return Judge(PipelineNamed("functionalize"), eager,
               RunFunctionalized(program, Device::kCpu))
      .kind;
}

// Whether values differ, and stop doing so once writes cannot go through the
// result of an unfold that leaves gaps.
bool ShowsUnfoldFault(const Program& program, const EagerRun& eager) {
  const Kind kind = KindOfDifference(program, eager);
  if (kind != Kind::kValue && kind != Kind::kState) return false;
  for (size_t i = 0; i < program.statements.size(); ++i) {
    const Statement& unfold = program.statements[i];
    if (unfold.op->name != "unfold" ||
        unfold.Arg("step").Number() <= unfold.Arg("size").Number())
      continue;
    Program cured = program;
    const Var windows{program.VarCount()};
    cured.statements[i].result = windows;
    cured.statements.insert(
        cured.statements.begin() + static_cast<ptrdiff_t>(i) + 1,
        {&OpNamed("clone"), {windows, Absent()}, unfold.result});
    const Evaluation evaluation = Evaluate(cured, Device::kCpu);
    if (evaluation.valid() &&
        KindOfDifference(cured, evaluation.eager) == Kind::kNone)
      return true;
  }
  return false;
}

std::optional<int> ProgramsUntilFound(Random random) {
  for (int programs = 0; programs < 20'000;) {
    const Swarm swarm = Swarm::Draw(random);
    for (int i = 0; i < 32; ++i) {
      const auto [program, eager] = Generate(swarm, Device::kCpu, random);
      ++programs;
      if (ShowsUnfoldFault(program, eager)) return programs;
    }
  }
  return std::nullopt;
}

using SearchTest = SeededTest;

TEST_F(SearchTest, FindsTheWriteThroughAnUnfoldWithGapsOnFiveSeeds) {
  for (uint64_t seed = seed_; seed < seed_ + 5; ++seed) {
    const std::clock_t start = std::clock();
    const std::optional<int> programs = ProgramsUntilFound(Random(seed));
    ASSERT_TRUE(programs) << "seed " << seed;
    std::cout << "seed " << seed << ": " << *programs << " programs, "
              << static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC
              << " CPU seconds\n";
  }
}

}  // namespace
}  // namespace xf
