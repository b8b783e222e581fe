#include "src/oracle/oracle.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/oracle/failure.h"

namespace xf {
namespace {

Calls OnDevice(Calls calls, const std::string& device) {
  for (Call& call : calls) {
    for (Leaf& leaf : call.outputs) leaf.device = device;
    for (Leaf& leaf : call.state) leaf.device = device;
  }
  return calls;
}

Verdict FindBurnIn(const PipelineRun& run) {
  for (const FixedDevice& fixed : run.fixed_devices) {
    const auto from = [&](std::string_view origin) {
      return std::ranges::any_of(run.device_calls, [&](const DeviceCall& call) {
        return call.line == fixed.line && call.call == fixed.call &&
               call.origin == origin;
      });
    };
    // Two like calls on one line cannot be told apart, so they get the benefit
    // of the doubt.
    if (from("named") || (!from("default") && !from("tensor"))) continue;
    const char* cause = from("default") ? "the default device" : "a tensor";
    Verdict verdict = Verdict::Differs(
        Kind::kBurnIn,
        fmt::format("line {}: eager's {} takes its device from {}, but the "
                    "graph's {} is fixed to {}",
                    fixed.line, fixed.call, cause, fixed.node, fixed.device));
    verdict.signature = fmt::format("a device taken from {}", cause);
    return verdict;
  }
  return {};
}

Verdict Lint(const PipelineRun& run, Promise promise, Precision precision) {
  const Verdict forced = Compare(run.reference, run.calls, promise, precision);
  if (!forced.differs()) return FindBurnIn(run);
  return Verdict::Differs(Kind::kMutationTarget,
                          "where .to() copies, " + forced.detail);
}

}  // namespace

Verdict Judge(const Pipeline& pipeline, const EagerRun& eager,
              const PipelineRun& run, Precision precision) {
  if (run.skipped) return Verdict::Skipped(*run.skipped);
  if (eager.mutates_shared && !pipeline.takes_shared_mutation) {
    return Verdict::Skipped(
        "it mutates storage shared among its inputs or buffers");
  }
  const bool lint = pipeline.name == "portable";
  Calls adjusted;
  if (pipeline.promise == Promise::kOutputs)
    adjusted = {eager.calls.at(0), eager.fresh};
  if (!run.moved_to.empty()) adjusted = OnDevice(eager.calls, run.moved_to);
  const Calls& expected = adjusted.empty() ? eager.calls : adjusted;

  if (!run.premise.empty() &&
      Compare(expected, run.premise, pipeline.promise, precision).differs()) {
    return Verdict::Skipped("the traced module itself disagrees with eager");
  }
  if (run.failure) {
    Verdict verdict = JudgeFailure(*run.failure);
    if (lint && verdict.differs()) {
      return Verdict::Skipped("there is no graph to lint: " + verdict.detail);
    }
    return verdict;
  }
  return lint ? Lint(run, pipeline.promise, precision)
              : Compare(expected, run.calls, pipeline.promise, precision);
}

}  // namespace xf
