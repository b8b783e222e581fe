#include "src/overhead/harness.h"

#include <benchmark/benchmark.h>

#include <array>
#include <map>

#include "src/base/errors.h"
#include "src/base/process.h"
#include "src/eval/evaluate.h"
#include "src/eval/functionalize.h"
#include "src/generate/generator.h"
#include "src/generate/mutator.h"
#include "src/oracle/oracle.h"
#include "src/overhead/metrics.h"
#include "src/overhead/results.h"
#include "src/program/text.h"

namespace xf::overhead {
namespace {

constexpr Device kDevice = Device::kCpu;

// Written out, so that a change to the generator moves only its own benchmark.
constexpr std::array<std::string_view, 3> kPrograms = {R"(xf 1
input x float32 [2, 3] data=[1, 2, 3, 4, 5, 6] next=[0.5, -1]
buffer total float64 [3] data=[0.25]
a = clone(x)
b = to.dtype(a, float64)
row = select.int(b, 0, 1)
add_.Tensor(total, row)
copy_(a, total)
c = to.dtype(a, float32)
mul_.Scalar(c, 2)
d = ones_like(b)
e = sub.Tensor(b, d)
s = sum(e)
return a, s
)",
                                                       R"(xf 1
input x int32 [4, 4] data=[1, -2, 3] next=[4, 0]
a = t(x)
b = slice.Tensor(a, 1, 1, 3)
c = unsqueeze(b, 0)
d = permute(c, [2, 0, 1])
neg_(d)
e = diagonal(x)
add_.Scalar(e, 3)
f = view(x, [16])
g = flip(f, [0])
h = add.Tensor(f, g)
return h, b
)",
                                                       R"(xf 1
input x float32 [3] data=[1, 2.5, -3] next=[2]
input y int64 [2, 3] data=[5, 1] next=[-2]
a = zeros([2, 3])
copy_(a, x)
b = full([3], 1.5)
setitem(a, [0], b)
c = cat([a, a], 0)
d = getitem(c, [1:3])
copy_(d, y)
zero_(x)
e = new_ones(y, [3])
add_.Tensor(y, e)
return c, y
)"};

struct Sample {
  Program program;
  EagerRun eager;
  PipelineRun functionalized;
};

Sample Prepare(std::string_view text) {
  Program program = ParseProgram(text, "a benchmark's program").program;
  Evaluation evaluation = Evaluate(program, kDevice);
  if (!evaluation.valid()) {
    throw HarnessError("a benchmark's program is invalid: " +
                       evaluation.rejection->reason);
  }
  PipelineRun run = RunFunctionalized(program, kDevice);
  return {std::move(program), std::move(evaluation.eager), std::move(run)};
}

// Stored results rely on this work never changing.
double YardstickMs() {
  const Seconds start = CpuTime();
  std::map<std::string, int> tree;
  for (int i = 0; i < 20'000; ++i) ++tree[std::to_string(i * 7919 % 4001)];
  benchmark::DoNotOptimize(tree);
  return (CpuTime() - start).count() * 1e3;
}

// Times `step(sample, random)`. Each repetition does the very same work.
template <typename Step>
HarnessBenchmark Timing(const std::string& name, const Step& step) {
  return {"harness/" + name, [step](benchmark::State& state) {
            std::vector<Sample> samples;
            std::string text;
            for (const std::string_view program : kPrograms) {
              samples.push_back(Prepare(program));
              text += program;
            }
            Random random(1);
            size_t next = 0;
            for (auto _ : state) {
              benchmark::DoNotOptimize(
                  step(samples[next++ % samples.size()], random));
            }
            state.SetLabel(Fingerprint(text));
            state.counters[std::string(kYardstick.name)] = YardstickMs();
          }};
}

}  // namespace

std::vector<HarnessBenchmark> HarnessBenchmarks() {
  const Swarm everything = Swarm::Everything();
  const Pipeline* pipeline = &PipelineNamed("functionalize");
  return {Timing("generate",
                 [=](const Sample&, Random& random) {
                   return Generate(everything, kDevice, random);
                 }),
          Timing("mutate",
                 [=](const Sample& sample, Random& random) {
                   return Mutate(sample.program, everything, kDevice, random);
                 }),
          Timing("evaluate",
                 [](const Sample& sample, Random&) {
                   return Evaluate(sample.program, kDevice);
                 }),
          Timing("functionalize",
                 [](const Sample& sample, Random&) {
                   return RunFunctionalized(sample.program, kDevice);
                 }),
          Timing("compare", [=](const Sample& sample, Random&) {
            return Judge(*pipeline, sample.eager, sample.functionalized);
          })};
}

}  // namespace xf::overhead
