#include "src/check/native.h"

#include "src/base/json.h"
#include "src/check/stated_limits.h"
#include "src/eval/functionalize.h"
#include "src/oracle/failure.h"
#include "src/oracle/oracle.h"

namespace xf {

Verdict CheckNatively(const Program& program, const EagerRun& eager,
                      Device device) {
  static const Pipeline& kPipeline = PipelineNamed("functionalize");
  return AllowStatedLimits(
      program, Judge(kPipeline, eager, RunFunctionalized(program, device)));
}

Verdict CheckNativelyInChild(const Program& program, const EagerRun& eager,
                             Device device, Seconds timeout) {
  Child child([&](Channel& parent) {
    const Verdict v = CheckNatively(program, eager, device);
    parent.Send(Dump(Json::array(
        {v.outcome, v.kind, v.detail, v.signature, v.stage, v.refused})));
    return 0;
  });
  if (const auto line = child.channel().Receive(timeout)) {
    const Json v = Json::parse(*line);
    return {v[0], v[1], v[2], v[3], v[4], v[5]};
  }
  Failure failure{.how = Failure::How::kHung,
                  .type = "hang",
                  .message = "no answer",
                  .stage = "functionalize"};
  if (child.channel().ended()) {
    failure.how = Failure::How::kCrashed;
    failure.type = SignalName(child.Wait().signal);
    failure.message = "the process ended with " + failure.type;
  }
  return JudgeFailure(failure);
}

}  // namespace xf
