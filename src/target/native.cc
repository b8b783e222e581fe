#include "src/target/native.h"

#include "src/base/json.h"
#include "src/eval/functionalize.h"
#include "src/oracle/failure.h"
#include "src/oracle/oracle.h"

namespace xf {
namespace {

const Pipeline& Native() {
  static const Pipeline& kPipeline = PipelineNamed("functionalize");
  return kPipeline;
}

}  // namespace

Verdict CheckNatively(const Program& program, const EagerRun& eager,
                      Device device) {
  return Judge(Native(), eager, RunFunctionalized(program, device));
}

std::string EncodeVerdict(const Verdict& v) {
  return Dump(Json::array(
      {v.outcome, v.kind, v.detail, v.signature, v.stage, v.refused}));
}

Verdict DecodeVerdict(const std::string& line) {
  const Json v = Json::parse(line);
  return {v[0], v[1], v[2], v[3], v[4], v[5]};
}

std::variant<std::string, Failure> AwaitReply(Child& child,
                                              const Limits& limits,
                                              const Heartbeat& heartbeat) {
  const std::string stage(Native().name);
  for (const Seconds begun = Now();; heartbeat()) {
    if (auto line = child.channel().Receive(kPoll)) return *std::move(line);
    if (child.channel().ended()) return Crash(child.Wait(), stage);
    if (auto failure = Overrun(child.pid(), Now() - begun, limits, stage))
      return *std::move(failure);
  }
}

Verdict CheckNativelyInChild(const Program& program, const EagerRun& eager,
                             Device device, const Limits& limits,
                             const Heartbeat& heartbeat) {
  for (bool killed = false;; killed = true) {
    Child child([&](Channel& parent) {
      parent.Send(EncodeVerdict(CheckNatively(program, eager, device)));
      return 0;
    });
    const auto reply = AwaitReply(child, limits, heartbeat);
    if (const auto* line = std::get_if<std::string>(&reply))
      return DecodeVerdict(*line);
    const auto& failure = std::get<Failure>(reply);
    if (killed || !CameFromOutside(failure))
      return JudgeFailure(Native(), failure);
  }
}

}  // namespace xf
