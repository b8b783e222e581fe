#include "src/eval/evaluate.h"

#include <c10/util/Exception.h>
#include <link.h>
#include <torch/csrc/api/include/torch/version.h>

#include <filesystem>

namespace xf {
namespace {

// Every result is kept until the call ends, and every output is copied.
constexpr int64_t kMaxResultElements = 32 * kMaxElements;
constexpr int64_t kMaxOutputElements = 2 * kMaxElements;

Rejection OverLimit(size_t statement, int64_t limit, const char* what) {
  return {statement,
          "the limit is " + std::to_string(limit) + " elements in all " + what};
}

std::optional<Rejection> RunStatements(const Program& program, Machine& machine,
                                       std::vector<StepInfo>* steps) {
  int64_t elements = 0;
  for (size_t i = 0; i < program.statements.size(); ++i) {
    StepOutcome outcome =
        machine.Step(program.statements[i],
                     steps != nullptr ? &steps->emplace_back() : nullptr);
    if (!outcome.ok()) return Rejection{i, std::move(outcome.rejection)};
    if (const auto& result = program.statements[i].result)
      elements += machine.Info(*result).count;
    if (elements > kMaxResultElements)
      return OverLimit(i, kMaxResultElements, "results");
  }
  return std::nullopt;
}

std::optional<Rejection> CheckOutputs(const Program& program,
                                      const Machine& machine) {
  const size_t end = program.statements.size();
  if (program.outputs.empty()) return Rejection{end, "it returns nothing"};
  if (machine.BlockDepth() > 0) return Rejection{end, "a block has no end"};
  const Rejection unset{end, "it returns uninitialised memory"};
  int64_t elements = 0;
  for (const Var output : program.outputs) {
    if (!machine.IsUsable(output))
      return Rejection{end,
                       "it returns a number, or a result from inside a block"};
    elements += machine.Info(output).count;
    if (elements > kMaxOutputElements)
      return OverLimit(end, kMaxOutputElements, "outputs");
    if (!machine.IsInitialised(output)) return unset;
  }
  // set_ can hand an input such memory.
  for (const Source& source : program.sources) {
    if (!machine.IsInitialised(source.var)) return unset;
  }
  for (const Statement& statement : program.statements) {
    if (statement.op->family != Family::kState ||
        statement.op->name == "rebind")
      continue;
    if (!machine.IsInitialised(
            statement.result.value_or(*statement.args[0].As<Var>())))
      return unset;
  }
  return std::nullopt;
}

std::optional<Rejection> LaterCall(const Program& program, Machine& machine,
                                   int call, Call& seen) {
  machine.BeginCall(call);
  std::optional<Rejection> rejection = RunStatements(program, machine, nullptr);
  if (!rejection) rejection = CheckOutputs(program, machine);
  if (rejection) {
    rejection->reason.insert(
        0, call == 1 ? "in the second call, " : "in a later call, ");
  } else {
    seen = machine.Observe();
  }
  return rejection;
}

}  // namespace

Evaluation FinishCalls(const Program& program, Machine& machine) {
  Evaluation evaluation{.rejection = CheckOutputs(program, machine)};
  if (evaluation.rejection) return evaluation;
  evaluation.eager.calls.resize(program.calls);
  evaluation.eager.calls[0] = machine.Observe();
  for (int call = 1; call < program.calls && evaluation.valid(); ++call)
    evaluation.rejection =
        LaterCall(program, machine, call, evaluation.eager.calls[call]);
  evaluation.eager.mutates_shared = machine.mutated_shared();
  if (evaluation.valid() && machine.mutated_state()) {
    Machine fresh(program, machine.device(), NeedsAutograd(program));
    Calls& seen = evaluation.eager.fresh = {evaluation.eager.calls[0], {}};
    evaluation.rejection = LaterCall(program, fresh, 1, seen[1]);
  }
  return evaluation;
}

Evaluation Evaluate(const Program& program, Device device) try {
  Machine machine(program, device, NeedsAutograd(program));
  machine.BeginCall(0);
  std::vector<StepInfo> steps;
  steps.reserve(program.statements.size());
  if (auto rejection = RunStatements(program, machine, &steps)) {
    return {.rejection = std::move(rejection)};
  }
  Evaluation evaluation = FinishCalls(program, machine);
  evaluation.steps = std::move(steps);
  return evaluation;
} catch (const c10::Error& error) {
  // A statement's error is its own rejection, so this is that of a source.
  return {.rejection = Rejection{0, error.msg()}};
}

std::string LibTorchVersion() { return TORCH_VERSION; }

std::string LibTorchPath() {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* found) {
        const std::string_view name = library->dlpi_name;
        if (name.ends_with("/libtorch_cpu.so"))
          *static_cast<std::string*>(found) = name;
        return 0;
      },
      &path);
  return std::filesystem::weakly_canonical(path);
}

}  // namespace xf
