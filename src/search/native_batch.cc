#include "src/search/native_batch.h"

#include <algorithm>

#include "src/base/json.h"
#include "src/generate/generator.h"
#include "src/oracle/failure.h"
#include "src/program/text.h"
#include "src/target/native.h"

namespace xf {
namespace {

constexpr int kProgramsPerSwarm = 32;

// Sends each program before it is checked, so that a crash tells which it was.
int Work(uint64_t seed, int64_t programs, Device device,
         const Channel& parent) {
  Random random(seed);
  Swarm swarm;
  for (int64_t i = 0; i < programs; ++i) {
    if (i % kProgramsPerSwarm == 0) swarm = Swarm::DrawNative(random);
    const Generated made = Generate(swarm, device, random);
    parent.Send(Dump(Json::array(
        {made.program.statements.size(), FormatProgram(made.program)})));
    parent.Send(EncodeVerdict(CheckNatively(made.program, made.eager, device)));
  }
  return 0;
}

}  // namespace

NativeBatch RunNativeBatch(uint64_t seed, int64_t programs,
                           const CheckerOptions& options) {
  const Pipeline& pipeline = PipelineNamed("functionalize");
  Child child([&](Channel& parent) {
    return Work(seed, programs, options.device, parent);
  });
  const Limits limits{
      std::clamp(options.deadline - Now(), Seconds(15), Seconds(60)),
      options.memory_limit_mb};
  NativeBatch batch;
  ProgramCounts& counts = batch.tally.pipelines[pipeline.name];
  for (bool lives = true; lives && batch.tally.programs < programs;) {
    const auto made = AwaitReply(child, limits, options.heartbeat);
    if (const auto* death = std::get_if<Failure>(&made)) {
      // Eager itself has crashed, unless the child was killed.
      batch.tally.programs += batch.tally.invalid =
          CameFromOutside(*death) ? 0 : 1;
      break;
    }
    const Json program = Json::parse(std::get<std::string>(made));
    batch.tally += {.programs = 1, .statements = program[0]};
    ++counts.sent;
    const auto reply = AwaitReply(child, limits, options.heartbeat);
    const auto* death = std::get_if<Failure>(&reply);
    lives = death == nullptr;
    if (!lives && CameFromOutside(*death)) {
      ++counts.lost;
      break;
    }
    const Verdict verdict = lives ? DecodeVerdict(std::get<std::string>(reply))
                                  : JudgeFailure(pipeline, *death);
    counts.End(verdict);
    if (verdict.differs()) {
      batch.failed.push_back(
          {ParseProgram(program[1].get<std::string>(), "a generated program")
               .program,
           &pipeline, verdict});
    }
  }
  return batch;
}

}  // namespace xf
