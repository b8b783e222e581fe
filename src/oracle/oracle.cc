#include "src/oracle/oracle.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "src/base/text.h"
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

// The call in eager that took the device which the node has fixed, unless the
// source names it.
const DeviceCall* OpenCall(const PipelineRun& run, const FixedDevice& fixed) {
  const auto from = [&](std::string_view origin) {
    const auto found =
        std::ranges::find_if(run.device_calls, [&](const DeviceCall& call) {
          return call.line == fixed.line && call.call == fixed.call &&
                 call.file == fixed.file && call.origin == origin;
        });
    return found == run.device_calls.end() ? nullptr : &*found;
  };
  // Two like calls on one line cannot be told apart, so they get the benefit of
  // the doubt.
  if (from("named") != nullptr) return nullptr;
  return from("default") != nullptr ? from("default") : from("tensor");
}

Verdict FindBurnIn(const PipelineRun& run) {
  Verdict verdict;
  for (const FixedDevice& fixed : run.fixed_devices) {
    const DeviceCall* call = OpenCall(run, fixed);
    if (call == nullptr) continue;
    if (!verdict.differs()) {
      const char* cause =
          call->origin == "default" ? "the default device" : "a tensor";
      verdict = Verdict::Differs(
          Kind::kBurnIn,
          fmt::format("eager's {} takes its device from {}, but the graph's {} "
                      "is fixed to {}",
                      fixed.call, cause, fixed.node, fixed.device));
      verdict.signature = fmt::format("a device taken from {}", cause);
    }
    if (call->place && std::ranges::count(verdict.places, *call->place) == 0)
      verdict.places.push_back(*call->place);
  }
  return verdict;
}

Verdict Lint(const PipelineRun& run, Promise promise,
             const Precision& precision) {
  const Verdict forced = Compare(run.reference, run.calls, promise, precision);
  if (!forced.differs()) return FindBurnIn(run);
  Verdict verdict = Verdict::Differs(Kind::kMutationTarget,
                                     "where .to() copies, " + forced.detail);
  verdict.places = run.written_transfers;
  verdict.call = forced.call;
  return verdict;
}

Verdict JudgeStop(const Pipeline& pipeline, const Failure& failure) {
  Verdict verdict = JudgeFailure(pipeline, failure);
  verdict.outputs = failure.outputs;
  verdict.call = failure.call;
  if (pipeline.lint && verdict.differs())
    return Verdict::Skipped("there is no graph to lint: " + verdict.detail);
  return verdict;
}

Verdict JudgeRun(const Pipeline& pipeline, const EagerRun& eager,
                 const PipelineRun& run, const Precision& precision) {
  if (run.skipped) return Verdict::Skipped(*run.skipped);
  if (eager.mutates_shared && !pipeline.takes_shared_mutation) {
    // It promises no result for such a module, but an internal error is one.
    if (run.failure) {
      if (Verdict verdict = JudgeFailure(pipeline, *run.failure);
          verdict.differs())
        return verdict;
    }
    return Verdict::Skipped(
        "it mutates storage shared among its inputs or buffers");
  }
  Calls adjusted;
  if (pipeline.promise == Promise::kOutputs && !eager.fresh.empty()) {
    for (size_t i = 0; i < eager.calls.size(); ++i)
      adjusted.push_back(eager.fresh[i % eager.fresh.size()]);
  }
  if (!run.moved_to.empty()) {
    adjusted = OnDevice(run.reference.empty() ? eager.calls : run.reference,
                        run.moved_to);
  }
  const Calls& expected = adjusted.empty() ? eager.calls : adjusted;

  if (!run.premise.empty() &&
      Compare(expected, run.premise, pipeline.promise, precision).differs()) {
    return Verdict::Skipped("the traced module itself disagrees with eager");
  }
  if (run.failure) return JudgeStop(pipeline, *run.failure);
  if (pipeline.lint) return Lint(run, pipeline.promise, precision);
  for (const Call& call : run.calls) {
    if (!call.failure) continue;
    if (Verdict verdict = JudgeStop(pipeline, *call.failure); verdict.differs())
      return verdict;
  }
  Verdict verdict =
      Compare(expected, run.calls, pipeline.promise, precision, pipeline.keeps);
  for (const auto& [kind, detail, call, place, outputs] : run.breaches) {
    if (kind >= verdict.kind) continue;
    verdict = Verdict::Differs(kind, detail);
    verdict.call = call;
    verdict.outputs = outputs;
    if (place) verdict.places = {*place};
  }
  return verdict;
}

// Keeps some outputs of each call, as if there were no others.
Calls Sliced(const Calls& calls, size_t first, size_t count) {
  Calls slices;
  for (const Call& call : calls) {
    Call& slice = slices.emplace_back(Call{.generator = call.generator});
    for (size_t i = 0; i < count; ++i)
      slice.outputs.emplace_back(call.outputs[first + i]).name =
          fmt::format("output {}", i);
  }
  return slices;
}

// Names the state of a user's model that the pipeline does not show.
std::optional<std::string> UnseenState(const Pipeline& pipeline,
                                       const EagerRun& eager,
                                       const PipelineRun& run) {
  constexpr size_t kMostNames = 3;
  const bool keeps = pipeline.promise != Promise::kOutputs;
  std::vector<std::string> unseen = eager.changes;
  std::erase_if(unseen, [&](const std::string& name) {
    return keeps && std::ranges::any_of(run.calls, [&](const Call& call) {
             return std::ranges::count(call.state, name, &Leaf::name) > 0;
           });
  });
  if (unseen.empty()) {
    if (keeps || eager.fresh.empty()) return std::nullopt;
    unseen = {"attributes of the module"};
  }
  if (const size_t count = unseen.size(); count > kMostNames) {
    unseen.resize(kMostNames);
    unseen.back() += fmt::format(" and {} more", count - kMostNames);
  }
  return fmt::format("State is not compared: eager changes {}, {}.",
                     OneLine(Join(unseen, ", "), 200),
                     keeps ? "which this pipeline does not expose"
                           : "and this pipeline gives only outputs");
}

// Says what an `ok` for a user's model does not cover.
std::vector<std::string> Omissions(const Pipeline& pipeline,
                                   const EagerRun& eager,
                                   const PipelineRun& run) {
  std::vector<std::string> notes;
  if (auto note = UnseenState(pipeline, eager, run))
    notes.push_back(std::move(*note));
  std::vector<std::string> left_out;
  for (size_t i = 0; i < run.calls.size(); ++i) {
    if (run.calls[i].failure) left_out.push_back(eager.inputs.at(i));
  }
  if (!left_out.empty()) {
    notes.push_back(
        fmt::format("Not compared, since the pipeline refuses other sizes: {}.",
                    Join(left_out, "; ")));
  }
  if (!eager.rejected.empty()) {
    notes.push_back(fmt::format("Not compared, since eager rejects it: {}.",
                                Join(eager.rejected, "; ")));
  }
  return notes;
}

}  // namespace

Verdict Judge(const Pipeline& pipeline, const EagerRun& eager,
              const PipelineRun& run, const Precision& precision) {
  Verdict verdict = JudgeRun(pipeline, eager, run, precision);
  if (eager.inputs.empty()) return verdict;
  if (verdict.ok() && !pipeline.lint)
    verdict.notes = Omissions(pipeline, eager, run);
  if (verdict.call > 0) {
    verdict.detail += fmt::format(" (call {} takes {})", verdict.call,
                                  eager.inputs.at(verdict.call - 1));
  }
  return verdict;
}

std::vector<Verdict> JudgeParts(const Pipeline& pipeline, const EagerRun& eager,
                                const PipelineRun& run,
                                std::span<const size_t> parts) {
  const auto is_whole = [&](const Calls& calls) {
    return std::ranges::all_of(calls, [&](const Call& call) {
      return call.outputs.size() == std::reduce(parts.begin(), parts.end());
    });
  };
  if (pipeline.promise != Promise::kOutputs || pipeline.keeps.gradients ||
      pipeline.keeps.layout || run.calls.empty() || run.failure ||
      !run.breaches.empty() || !is_whole(run.calls) || !is_whole(run.premise) ||
      !is_whole(eager.calls))
    return {};
  std::vector<Verdict> verdicts;
  for (size_t first = 0; const size_t count : parts) {
    PipelineRun own{.calls = Sliced(run.calls, first, count),
                    .premise = Sliced(run.premise, first, count)};
    if (run.part_failures.contains(verdicts.size()))
      own.failure = run.part_failures.at(verdicts.size());
    verdicts.push_back(JudgeRun(
        pipeline,
        {Sliced(eager.calls, first, count), Sliced(eager.fresh, first, count)},
        own, kExact));
    first += count;
  }
  return verdicts;
}

std::optional<Divergence> FirstDivergence(const PipelineRun& run,
                                          const Precision& precision) {
  for (auto [at, expected, actual] : run.probes) {
    const Verdict verdict =
        Compare({{.outputs = {expected}}}, {{.outputs = {actual}}},
                Promise::kOutputs, precision);
    at.aspect = kKindName(verdict.kind);
    if (verdict.differs()) return at;
  }
  return run.divergence;
}

Step BlamedStep(const PipelineRun& run,
                const std::optional<Divergence>& divergence) {
  // A probe goes through the importer alone, so a pass comes first.
  if (run.step.told()) return run.step;
  if (!divergence || !divergence->step.told() ||
      (run.failure && !MayCauseFailure(*divergence)))
    return run.failure ? RaisingStep(*run.failure) : Step();
  Step step = divergence->step;
  if (divergence->through_alias) step.mistake = kLosesWrite;
  return step;
}

std::optional<std::string> Unsteadiness(const EagerRun& eager,
                                        const Precision& precision) {
  // The first calls' margin comes from yet another run, so it would grow with
  // the very unsteadiness.
  const Verdict verdict =
      Compare(eager.again, eager.calls, Promise::kState, precision);
  if (!verdict.differs()) return std::nullopt;
  return fmt::format("{}: {}", kUnsteadyEager, verdict.detail);
}

}  // namespace xf
