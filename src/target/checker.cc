#include "src/target/checker.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/data.h"
#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/eval/functionalize.h"
#include "src/oracle/failure.h"
#include "src/oracle/oracle.h"
#include "src/program/python.h"
#include "src/program/text.h"
#include "src/target/interpreter.h"
#include "src/target/native.h"
#include "src/target/reference.h"
#include "src/target/spool.h"

namespace xf {
namespace {

constexpr std::string_view kTrivial =
    "xf 1\n"
    "input x0 float32 [2] data=[1, 2] next=[3, 5]\n"
    "v0 = add.Tensor(x0, x0)\n"
    "return v0\n";

constexpr std::string_view kNoGpuMemory =
    "the GPU ran out of memory; use fewer --jobs, or free some";

}  // namespace

std::vector<Result> Checked::WithEager(const Pipelines& asked) && {
  if (!invalid) return std::move(results);
  if (of_eager) results = {{.pipeline = &Eager(), .verdict = *of_eager}};
  for (const Pipeline* pipeline : asked) {
    if (!of_eager || pipeline != &Eager())
      results.push_back(
          {.pipeline = pipeline, .verdict = Verdict::Skipped(*invalid)});
  }
  return std::move(results);
}

Checker::Checker(CheckerOptions options) : options_(std::move(options)) {
  if (options_.python.empty()) {
    options_.python = DefaultPython();
    shares_libtorch_ = true;
  }
}

bool Checker::SharesLibTorch() {
  if (!shares_libtorch_)
    shares_libtorch_ =
        LibTorchOf(options_.python, options_.heartbeat) == LibTorchPath();
  return *shares_libtorch_;
}

WorkerOptions Checker::BareWorker() {
  return {options_.python,
          device(),
          {},
          SharesLibTorch(),
          options_.memory_limit_mb,
          options_.searching,
          options_.heartbeat,
          options_.job};
}

Worker& Checker::worker() {
  if (worker_) return *worker_;
  WorkerOptions options = BareWorker();
  std::set<const Pipeline*> needed = {&Eager()};
  for (const Pipeline* pipeline : options_.pipelines) {
    if (pipeline->provenance == Provenance::kStored) continue;
    for (const Pipeline* each : Lineage(*pipeline)) needed.insert(each);
  }
  options.pipelines.assign(needed.begin(), needed.end());
  worker_.emplace(options);
  if (options_.may_install &&
      InstallIfOwn(options_.python, worker_->target().missing_packages,
                   options_.heartbeat))
    worker_.emplace(options);
  try {
    RequireDevice(worker_->target(), device());
  } catch (const InputError&) {
    worker_.reset();
    throw;
  }
  return *worker_;
}

Versions Checker::versions() {
  if (std::ranges::all_of(options_.pipelines, [&](const Pipeline* each) {
        return RunsInProcess(*each);
      }))
    return {{"torch", LibTorchVersion()}};
  return worker().target().versions;
}

std::string Checker::Unavailable(const Pipeline& pipeline) {
  if (pipeline.provenance == Provenance::kStored)
    return "it is not built in, so give it with --pipelines";
  if (pipeline.native && device() == Device::kCuda)
    return "it runs on cpu and sim only";
  if (RunsInProcess(pipeline)) return "";
  const auto& reasons = worker().target().pipelines;
  const auto found = reasons.find(pipeline.name);
  return found == reasons.end() ? "it was not selected" : found->second;
}

void Checker::RequireAvailable() {
  for (const Pipeline* pipeline : options_.pipelines) {
    const std::string reason = Unavailable(*pipeline);
    const std::string& name = pipeline->name;
    if (!reason.empty() &&
        (options_.named ||
         (worker_ && worker_->target().broken.contains(name)))) {
      throw HarnessError(fmt::format("the pipeline {} cannot run in {}: {}",
                                     name, options_.python.string(), reason));
    }
  }
}

bool Checker::RunsInProcess(const Pipeline& pipeline) {
  if (!pipeline.native || !SharesLibTorch()) return false;
  if (!peer_shares_libtorch_)
    peer_shares_libtorch_ =
        options_.peer.empty() ||
        LibTorchOf(options_.peer, options_.heartbeat) == LibTorchPath();
  return *peer_shares_libtorch_;
}

void Checker::Refresh() {
  if (worker_ && device() != Device::kCuda) worker_->Refresh();
}

Seconds Checker::Timeout(const Pipelines& pipelines, Effort effort,
                         size_t statements) const {
  // Long programs take long in every stage.
  constexpr size_t kStatementsPerTimeout = 100;
  const size_t length = 1 + (statements / kStatementsPerTimeout);
  double cost = 0;
  Seconds slowest{0};
  for (const Pipeline* pipeline : pipelines) {
    cost = std::max(cost, pipeline->seconds);
    if (slowest_.contains(pipeline))
      slowest = std::max(slowest, slowest_.at(pipeline));
  }
  const Seconds normal =
      options_.timeout.value_or(Seconds(30 + (cost * 60))) * length;
  // Only a pipeline that has answered shows how long an answer may take.
  if (slowest == Seconds(0) && effort != Effort::kHasty) return normal;
  const Seconds hasty =
      std::max(Seconds(2 + (cost * 15)) * length, slowest * 3);
  return std::min(normal, effort == Effort::kHasty
                              ? hasty
                              : std::max(options_.deadline - Now(), hasty));
}

void Checker::RequireHealthy(const Pipeline& pipeline) {
  std::string problem = SelfTest(pipeline);
  if (!problem.empty()) {
    if (worker_) worker_->Refresh();
    problem = SelfTest(pipeline);
  }
  if (!problem.empty()) {
    throw HarnessError(fmt::format("the pipeline {} is broken in {}: {}",
                                   pipeline.name, options_.python.string(),
                                   problem));
  }
}

CheckReply Checker::Timed(const CheckRequest& request) {
  CheckReply reply = worker().Check(request);
  for (size_t i = 0; i < reply.runs.size(); ++i) {
    std::optional<Failure>& failure = reply.runs[i].failure;
    if (failure && IsOutOfGpuMemory(*failure))
      reply.runs[i] = {.skipped = std::string(kNoGpuMemory)};
    if (failure && failure->how == Failure::How::kHung) continue;
    Seconds& slowest = slowest_[request.pipelines[i]];
    slowest = std::max(slowest, reply.waits[i]);
  }
  return reply;
}

std::optional<Checked> Checker::JudgeEager(const CheckRequest& request,
                                           const CheckReply& reply,
                                           const Program* program) {
  const std::optional<Failure>& failure = reply.invalid;
  Verdict verdict;
  if (failure) {
    verdict = JudgeFailure(Eager(), *failure);
  } else if (program != nullptr && device() != Device::kCpu &&
             SharesLibTorch()) {
    verdict = HoldAgainstCpu(*program, device(), reply.eager);
  }
  if (verdict.ok()) return std::nullopt;
  if (request.pipelines == Pipelines{&Eager()} &&
      !(failure && failure->stage == "load")) {
    return Checked{
        .results = {{.pipeline = &Eager(),
                     .verdict = verdict,
                     .step = failure ? RaisingStep(*failure) : Step()}}};
  }
  return Checked{.invalid = failure
                                ? fmt::format("{} during {}: {}", failure->type,
                                              failure->stage,
                                              OneLine(failure->message, 300))
                                : verdict.detail,
                 .failure = failure,
                 .of_eager = verdict};
}

Checked Checker::Ask(CheckRequest request, Spool* spool,
                     const Program* program) {
  const auto obstacle = [&](const Pipeline& pipeline) -> std::string {
    if (program != nullptr && program->ChangesLayout() &&
        !pipeline.takes_new_layouts)
      return "an input's layout changes between calls";
    // Two builds must skip the same programs, whichever of them is linked.
    const std::string reason = program != nullptr && pipeline.native
                                   ? WhyNotFunctionalized(*program)
                                   : "";
    return reason.empty() ? Unavailable(pipeline) : reason;
  };
  Checked checked;
  for (const Pipeline* pipeline : request.pipelines) {
    checked.results.push_back(
        {.pipeline = pipeline,
         .verdict = Verdict::Skipped(obstacle(*pipeline))});
  }
  std::erase_if(request.pipelines,
                [&](const Pipeline* p) { return !obstacle(*p).empty(); });
  if (request.pipelines.empty()) return checked;
  // In the table's order, shared stages come first.
  std::ranges::sort(request.pipelines);
  // Half of a usual program's cost is fixed.
  const size_t length = program == nullptr ? 0 : program->statements.size();
  for (const Pipeline* pipeline : request.pipelines)
    nominal_time_ += Seconds(pipeline->seconds) * (10 + length) / 20;
  std::optional<Spool> own;
  if (program != nullptr && program->IsLarge()) spool = &own.emplace();
  if (spool != nullptr) request.spool = spool->path();
  CheckReply reply = Timed(request);
  if (reply.invalid && IsOutOfGpuMemory(*reply.invalid)) {
    for (Result& result : checked.results) {
      if (result.verdict.detail.empty()) result.verdict.detail = kNoGpuMemory;
    }
    return checked;
  }
  if (spool != nullptr && !reply.invalid) spool->Attach(reply.eager);
  if (auto ended = JudgeEager(request, reply, program))
    return *std::move(ended);
  checked.outline = std::move(reply.outline);
  // A program's arithmetic is known to be exact for its own calls only.
  const bool is_exact = program != nullptr && request.calls <= program->calls;
  const Precision precision = is_exact ? kExact : Precision(options_.tolerance);
  // Only results have margins, and the values of a graph's nodes do not.
  const Precision of_nodes =
      is_exact && program->Rounds() ? Precision(Tolerance()) : precision;
  if (program != nullptr) AmendReference(*program, device(), reply);
  if (spool != nullptr) {
    for (PipelineRun& run : reply.runs) spool->Attach(run);
  }
  for (size_t i = 0; i < reply.runs.size(); ++i) {
    const Pipeline* pipeline = request.pipelines[i];
    PipelineRun& run = reply.runs[i];
    Verdict verdict = Judge(*pipeline, reply.eager, run, precision);
    std::vector<Verdict> parts =
        JudgeParts(*pipeline, reply.eager, run, request.parts);
    std::optional<Divergence> divergence = FirstDivergence(run, of_nodes);
    Step step = BlamedStep(run, divergence);
    *std::ranges::find(checked.results, pipeline, &Result::pipeline) = {
        pipeline,
        std::move(verdict),
        reply.costs[i],
        std::move(run.graph),
        std::move(divergence),
        std::move(step),
        std::move(run.mistyped),
        std::move(run.reached),
        std::move(parts)};
  }
  return checked;
}

CheckRequest Checker::RequestFor(const Program& program,
                                 const Pipelines& pipelines, Effort effort) {
  CheckRequest request{
      .file = "program.py",
      .pipelines = pipelines,
      .timeout = Timeout(pipelines, effort, program.statements.size()),
      .calls = options_.calls.value_or(program.calls),
      .screen = effort == Effort::kScreen && options_.searching,
      .explain = effort == Effort::kExplain};
  std::erase_if(request.pipelines,
                [&](const Pipeline* p) { return RunsInProcess(*p); });
  if (!request.pipelines.empty())
    request.source = PrintPython(program, device());
  return request;
}

Result Checker::Blame(const Program& program, const Pipeline& pipeline,
                      Kind kind) {
  const Effort effort = EffortFor(kind, Effort::kExplain);
  CheckRequest request = RequestFor(program, {&pipeline}, effort);
  if (!request.pipelines.empty() && kind > Kind::kHang) {
    request.blame = kind;
    // Looking for the step runs graphs that the target never ran, and may die.
    Checked checked = Ask(request, nullptr, &program);
    if (!checked.invalid && checked.results[0].verdict.symptom() > Kind::kHang)
      return std::move(checked.results[0]);
  }
  return CheckOne(program, pipeline, effort);
}

Checked Checker::Check(const Program& program, const Evaluation& evaluation,
                       const Pipelines& pipelines, Effort effort,
                       std::span<const size_t> parts) {
  CheckRequest request = RequestFor(program, pipelines, effort);
  if (request.screen) request.parts.assign(parts.begin(), parts.end());
  // What other requests have reached is no merit of this program.
  if (worker_) worker_->TakeLines();
  Checked checked = Ask(request, nullptr, &program);
  if (worker_) checked.lines = worker_->TakeLines();
  const auto native = std::ranges::find_if(
      pipelines, [&](const Pipeline* p) { return RunsInProcess(*p); });
  if (checked.invalid || native == pipelines.end()) return checked;
  const Seconds started = Now();
  Verdict verdict = Verdict::Skipped(Unavailable(**native));
  if (verdict.detail.empty()) {
    verdict = CheckNativelyInChild(program, evaluation.eager, device(),
                                   {request.timeout, options_.memory_limit_mb},
                                   options_.heartbeat);
  }
  checked.results.insert(checked.results.begin() + (native - pipelines.begin()),
                         {.pipeline = *native,
                          .verdict = std::move(verdict),
                          .cost = Now() - started});
  return checked;
}

Result Checker::CheckOne(const Program& program, const Pipeline& pipeline,
                         Effort effort) {
  const Evaluation evaluation = Evaluate(program, device());
  Checked checked = evaluation.valid()
                        ? Check(program, evaluation, {&pipeline}, effort)
                        : Checked{.invalid = evaluation.rejection->reason};
  if (checked.invalid)
    return {.pipeline = &pipeline,
            .verdict = Verdict::Skipped(*checked.invalid)};
  return std::move(checked.results[0]);
}

std::string Checker::Repro(const Program& program, const Pipeline& pipeline,
                           Kind kind, const std::string& detail, bool brief) {
  return worker().Repro(PrintPython(program, device()), pipeline, kind, detail,
                        brief);
}

std::optional<std::string> Checker::ScriptFailure(const Path& script,
                                                  Seconds timeout) {
  Refresh();
  return worker().ScriptFailure(script, timeout);
}

std::string Checker::Environment() {
  if (!environment_) environment_ = worker().Environment();
  return *environment_;
}

std::string Checker::SelfTest(const Pipeline& pipeline) {
  const Program program = ParseProgram(kTrivial, "the self-test").program;
  CheckReply reply;
  if (RunsInProcess(pipeline)) {
    reply.eager = Evaluate(program, device()).eager;
    reply.runs = {RunFunctionalized(program, device())};
  } else {
    reply = Timed({.source = PrintPython(program, device()),
                   .file = "program.py",
                   .pipelines = {&pipeline},
                   .timeout = Timeout({&pipeline}),
                   .screen = options_.searching});
  }
  if (reply.invalid)
    return "a trivial program fails in eager: " +
           OneLine(reply.invalid->message, 200);
  PipelineRun& run = reply.runs[0];
  const Verdict verdict = Judge(pipeline, reply.eager, run);
  // On so plain a program, what the file itself raises is a mistake in it.
  if (verdict.kind == Kind::kError && !run.failure->frames.empty() &&
      run.failure->frames[0].file == pipeline.file) {
    throw InputError(fmt::format("{}:{}: {}: {}", pipeline.file,
                                 run.failure->frames[0].line, run.failure->type,
                                 OneLine(run.failure->message, 300)));
  }
  if (verdict.outcome != Outcome::kOk) {
    return fmt::format("a trivial program is '{}': {}",
                       kOutcomeName(verdict.outcome), verdict.detail);
  }
  if (run.calls.empty()) run.calls = run.reference = run.premise;
  run.calls.back().outputs.at(0).values.at(1) = -1.0;
  return Judge(pipeline, reply.eager, run).differs()
             ? ""
             : "a falsified observation went unnoticed";
}

}  // namespace xf
