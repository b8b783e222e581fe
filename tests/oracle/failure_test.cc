// failures.json holds errors as PyTorch and TVM really raised them. Their
// verdicts and causes are model-labelled.

#include "src/oracle/failure.h"

#include <gtest/gtest.h>

#include <map>

#include "src/base/data.h"
#include "src/base/json.h"
#include "src/worker/messages.h"

namespace xf {
namespace {

Json RealFailures() {
  return Json::parse(ReadFile(DataPath("tests/oracle/failures.json")));
}

TEST(FailureTest, TellsRealRefusalsFromRealErrors) {
  const Json samples = RealFailures();
  ASSERT_GE(samples.size(), 20);
  for (const Json& sample : samples) {
    const Verdict verdict = JudgeFailure(ReadFailure(sample["error"]));
    EXPECT_EQ(kOutcomeName(verdict.outcome), TextAt(sample, "verdict"))
        << sample["name"];
  }
}

TEST(FailureTest, GivesRealErrorsOneSignatureForEachCause) {
  std::map<std::string, std::string> by_cause;
  std::map<std::string, std::string> by_signature;
  for (const Json& sample : RealFailures()) {
    if (sample["verdict"] != "differs") continue;
    const std::string cause = sample["name"];
    const std::string signature =
        JudgeFailure(ReadFailure(sample["error"])).signature;
    EXPECT_EQ(by_cause.try_emplace(cause, signature).first->second, signature);
    EXPECT_EQ(by_signature.try_emplace(signature, cause).first->second, cause);
  }
}

TEST(FailureTest, PythonsOwnComplaintIsNoRefusal) {
  Failure failure{
      .type = "TypeError",
      .message = "unsupported operand type(s) for +: 'int' and 'NoneType'",
      .stage = "tvm-import",
      .frames = {{"tvm/relax/frontend/torch/fx_translator.py", "_narrow",
                  "end = start + length"}}};
  EXPECT_EQ(JudgeFailure(failure).kind, Kind::kError);
  failure.frames[0].code =
      "raise TypeError(f'unsupported operand type {kind}')";
  EXPECT_EQ(JudgeFailure(failure).outcome, Outcome::kUnsupported);
}

TEST(FailureTest, AnOpsOwnCheckOfADecompositionIsNoRefusal) {
  const Failure failure{.type = "RuntimeError",
                        .message =
                            "Subtraction, the `-` operator, with two bool "
                            "tensors is not supported.",
                        .stage = "decompose"};
  EXPECT_EQ(JudgeFailure(failure).kind, Kind::kError);
}

TEST(FailureTest, ScrubsTvmsVariablesWithOrWithoutANumber) {
  EXPECT_EQ(Scrub("lv is not gv, nor inp"), Scrub("lv5 is not gv1, nor inp_0"));
}

TEST(FailureTest, ListsEachOpThatTvmLacks) {
  const Verdict verdict = JudgeFailure(
      {.type = "AssertionError",
       .message = "Unsupported function types ['to.device', 't.default']"});
  EXPECT_EQ(verdict.refused,
            (std::vector<std::string>{"to.device", "t.default"}));
}

TEST(FailureTest, AKernelThatOnnxRuntimeLacksIsARefusal) {
  const Failure failure{
      .type = "NotImplemented",
      .message =
          "[ONNXRuntimeError] : 9 : NOT_IMPLEMENTED : Could not find an "
          "implementation for Mul(14) node with name 'node_Mul_14'"};
  EXPECT_EQ(JudgeFailure(failure).outcome, Outcome::kUnsupported);
}

TEST(FailureTest, ADeathIsNeverARefusal) {
  EXPECT_EQ(JudgeFailure({.how = Failure::How::kCrashed,
                          .message = "unsupported",
                          .stage = "fx-trace"})
                .kind,
            Kind::kCrash);
  EXPECT_EQ(JudgeFailure({.how = Failure::How::kHung}).kind, Kind::kHang);
}

}  // namespace
}  // namespace xf
