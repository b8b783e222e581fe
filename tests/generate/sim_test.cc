// The simulated device against the CPU.

#include <algorithm>
#include <set>

#include "src/oracle/compare.h"
#include "src/program/edit.h"
#include "src/program/text.h"
#include "tests/generate/samples.h"
#include "tests/support/seeded_test.h"

namespace xf {
namespace {

// Whether a conversion crosses devices, and so copies only on the simulated
// one; or autocast, which holds for one device, may miss a tensor on the host;
// or memory is pinned, which takes an accelerator.
bool Transfers(const Program& program) {
  const std::vector<StepInfo> steps = Evaluate(program, Device::kSim).steps;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (program.statements[i].op->family == Family::kConvert &&
        steps[i].result->host != steps[i].operands[0].before.host) {
      return true;
    }
    if (program.statements[i].Arg("pin_memory").Equals(true)) return true;
    const auto on_host = [](const StepInfo::Operand& each) {
      return each.before.host;
    };
    if (program.Uses("autocast") &&
        std::ranges::any_of(steps[i].operands, on_host))
      return true;
  }
  return false;
}

void ExpectSameOnCpu(const Generated& on_sim) {
  SCOPED_TRACE(FormatProgram(on_sim.program));
  Evaluation on_cpu = Evaluate(on_sim.program, Device::kCpu);
  ASSERT_TRUE(on_cpu.valid()) << on_cpu.rejection->reason;
  for (Call& call : on_cpu.eager.calls) {
    for (Leaf& leaf : call.outputs) leaf.device.clear();
    for (Leaf& leaf : call.state) leaf.device.clear();
  }
  EXPECT_EQ(Compare(on_sim.eager.calls, on_cpu.eager.calls, Promise::kAliasing)
                .detail,
            "");
}

using SimTest = SeededTest;

TEST_F(SimTest, EveryOpGivesWhatItGivesOnTheCpu) {
  for (const Op& op : AllOps()) {
    int compared = 0;
    for (int attempt = 0; attempt < 200 && compared < 5; ++attempt) {
      const auto sample = SampleOf(op, 0, Device::kSim, random_);
      if (!sample) break;
      const bool on_device = op.family == Family::kSubclass ||
                             op.Has(kNoResult) ||
                             std::ranges::count(sample->eager.calls[0].outputs,
                                                "sim", &Leaf::device) > 0;
      if (!on_device || Transfers(sample->program)) continue;
      ++compared;
      ExpectSameOnCpu(*sample);
    }
    EXPECT_EQ(compared, 5) << op.name;
  }
}

TEST_F(SimTest, ProgramsWithoutTransfersGiveWhatTheyGiveOnTheCpu) {
  int compared = 0;
  for (const Generated& sample : Sample(2'000, Device::kSim, random_)) {
    if (Transfers(sample.program)) continue;
    ++compared;
    ExpectSameOnCpu(sample);
  }
  EXPECT_GT(compared, 1'000);
}

TEST_F(SimTest, ProgramsForCudaHaveWhatPeopleReportThere) {
  std::set<std::string> seen;
  for (const Generated& sample : Sample(3'000, Device::kCuda, random_)) {
    const Program& program = sample.program;
    const auto steps = Evaluate(program, Device::kCuda).steps;
    for (size_t i = 0; i < steps.size(); ++i) {
      const Statement& statement = program.statements[i];
      const auto& [operands, result] =
          std::tie(steps[i].operands, steps[i].result);
      if (statement.op->MarksBlock()) seen.insert(statement.op->name);
      if (statement.Arg("pin_memory").Equals(true)) seen.insert("pinned");
      if (operands.empty() || !result || operands[0].before.host) continue;
      if (statement.Arg("non_blocking").Equals(true) && result->host)
        seen.insert("download");
      if (statement.op->family == Family::kCompute &&
          operands.back().before.host)
        seen.insert("scalar");
    }
    if (std::ranges::any_of(program.sources, [](const Source& each) {
          return each.IsState() && each.base && !each.host;
        }))
      seen.insert("shared state");
  }
  for (const char* wanted :
       {"pinned", "download", "scalar", "shared state", "autocast", "cond"})
    EXPECT_TRUE(seen.contains(wanted)) << wanted;
}

}  // namespace
}  // namespace xf
