// The cost of each step of the native lane, and of the whole. An item is one
// program.

#include <benchmark/benchmark.h>

#include <vector>

#include "src/eval/functionalize.h"
#include "src/generate/generator.h"
#include "src/generate/mutator.h"
#include "src/oracle/oracle.h"

namespace xf {
namespace {

constexpr Device kDevice = Device::kCpu;

// Programs as a campaign draws them.
class Stream {
 public:
  // With `native_only`, without the features whose programs the lane skips.
  explicit Stream(bool native_only = false) : native_only_(native_only) {}

  Generated Next() {
    if (++drawn_ % kProgramsPerSwarm == 0) swarm_ = Swarm::Draw(random_);
    if (native_only_) {
      swarm_.Set(Feature::kSubclass, false);
      swarm_.Set(Feature::kSharedSources, false);
    }
    return Generate(swarm_, kDevice, random_);
  }

 private:
  static constexpr int kProgramsPerSwarm = 32;
  bool native_only_;
  Random random_{1};
  Swarm swarm_ = Swarm::Draw(random_);
  int64_t drawn_ = 0;
};

struct Case {
  Generated generated;
  PipelineRun run;
};

// Times `step` on each of a fixed set of programs in turn.
template <typename Step>
void OnCases(benchmark::State& state, const Step& step) {
  static const std::vector<Case> kCases = [] {
    std::vector<Case> cases;
    for (Stream stream; cases.size() < 2'000;) {
      Generated generated = stream.Next();
      if (generated.eager.mutates_shared) continue;
      PipelineRun run = RunFunctionalized(generated.program, kDevice);
      if (!run.skipped) cases.push_back({std::move(generated), std::move(run)});
    }
    return cases;
  }();
  size_t next = 0;
  for (auto _ : state) {
    benchmark::DoNotOptimize(step(kCases[next++ % kCases.size()]));
  }
  state.SetItemsProcessed(state.iterations());
}

void BM_Generate(benchmark::State& state) {
  Stream stream;
  for (auto _ : state) benchmark::DoNotOptimize(stream.Next());
  state.SetItemsProcessed(state.iterations());
}

void BM_Mutate(benchmark::State& state) {
  Random random(1);
  const Swarm swarm = Swarm::Everything();
  OnCases(state, [&](const Case& each) {
    return Mutate(each.generated.program, swarm, kDevice, random);
  });
}

void BM_Evaluate(benchmark::State& state) {
  OnCases(state, [](const Case& each) {
    return Evaluate(each.generated.program, kDevice);
  });
}

void BM_Functionalize(benchmark::State& state) {
  OnCases(state, [](const Case& each) {
    return RunFunctionalized(each.generated.program, kDevice);
  });
}

void BM_Compare(benchmark::State& state) {
  const Pipeline& pipeline = PipelineNamed("functionalize");
  OnCases(state, [&](const Case& each) {
    return Judge(pipeline, each.generated.eager, each.run);
  });
}

// Skipped and refused programs cost time, but do not count as items.
void BM_Lane(benchmark::State& state) {
  const Pipeline& pipeline = PipelineNamed("functionalize");
  Stream stream(state.range(0) != 0);
  double checked = 0;
  double differing = 0;
  double statements = 0;
  for (auto _ : state) {
    const auto [program, eager] = stream.Next();
    if (eager.mutates_shared) continue;
    const Verdict verdict =
        Judge(pipeline, eager, RunFunctionalized(program, kDevice));
    if (verdict.outcome != Outcome::kOk && !verdict.differs()) continue;
    ++checked;
    differing += verdict.differs() ? 1 : 0;
    statements += static_cast<double>(program.statements.size());
  }
  state.SetItemsProcessed(static_cast<int64_t>(checked));
  state.counters["statements"] = statements / checked;
  state.counters["differing"] = differing / checked;
}

BENCHMARK(BM_Generate)->Unit(benchmark::kMicrosecond);
BENCHMARK(BM_Mutate)->Unit(benchmark::kMicrosecond);
BENCHMARK(BM_Evaluate)->Unit(benchmark::kMicrosecond);
BENCHMARK(BM_Functionalize)->Unit(benchmark::kMicrosecond);
BENCHMARK(BM_Compare)->Unit(benchmark::kMicrosecond);
BENCHMARK(BM_Lane)
    ->ArgName("native_only")
    ->DenseRange(0, 1)
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace xf

BENCHMARK_MAIN();
