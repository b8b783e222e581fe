// failures.json holds errors as PyTorch and TVM really raised them. Their
// verdicts and causes are model-labelled.

#include "src/oracle/failure.h"

#include <gtest/gtest.h>

#include <map>

#include "src/base/data.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/oracle/messages.h"

namespace xf {
namespace {

Json RealFailures() {
  return Json::parse(ReadFile(DataPath("tests/oracle/failures.json")));
}

Verdict JudgeOn(const char* pipeline, const Failure& failure) {
  return JudgeFailure(PipelineNamed(pipeline), failure);
}

Verdict JudgeSample(const Json& sample) {
  return JudgeFailure(PipelineNamed(TextAt(sample, "pipeline")),
                      ReadFailure(sample["error"]));
}

Failure Sample(const char* name) {
  for (const Json& sample : RealFailures()) {
    if (sample["name"] == name) return ReadFailure(sample["error"]);
  }
  throw std::logic_error(name);
}

TEST(FailureTest, RecognisesAFullGpu) {
  for (const char* message :
       {"CUDA out of memory. Tried to allocate 2.00 MiB.",
        "CUDA error: out of memory\nCUDA kernel errors might be reported later",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling "
        "`cublasCreate(handle)`",
        "Check failed: (e == cudaSuccess) is false: CUDA Runtime Error: out of "
        "memory",
        "backend raised\nCaused by RuntimeError: Triton Error [CUDA]: out of "
        "memory"})
    EXPECT_TRUE(IsOutOfGpuMemory({.message = message})) << message;
  EXPECT_FALSE(IsOutOfGpuMemory(
      {.message = "CUDA error: device-side assert triggered"}));
  EXPECT_FALSE(
      IsOutOfGpuMemory({.message = "out of memory: it grew past 4096 MB"}));
}

TEST(FailureTest, BlamesNoFrameThatOnlyHandsTheCallOn) {
  const auto step = [](const char* code) {
    return RaisingStep(
        {.frames = {{"torch/fx/interpreter.py", "call_function", code}}});
  };
  EXPECT_FALSE(step("return target(*args, **kwargs)").told());
  EXPECT_TRUE(step("raise AssertionError(target)").told());
}

TEST(FailureTest, TellsRealRefusalsFromRealErrors) {
  const Json samples = RealFailures();
  ASSERT_GE(samples.size(), 60);
  for (const Json& sample : samples) {
    const Verdict verdict = JudgeSample(sample);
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
    const std::string signature = JudgeSample(sample).signature;
    EXPECT_EQ(by_cause.try_emplace(cause, signature).first->second, signature);
    EXPECT_EQ(by_signature.try_emplace(signature, cause).first->second, cause);
  }
}

TEST(FailureTest, NoRefusalQuotedInARealErrorExcusesIt) {
  const Json samples = RealFailures();
  for (const Json& error : samples) {
    if (error["verdict"] != "differs") continue;
    for (const Json& refusal : samples) {
      const std::string words =
          OneLine(TextAt(refusal["error"], "message"), 200);
      Json quoting = error;
      quoting["error"]["message"] = TextAt(error["error"], "message") +
                                    "\n  File \"" + words +
                                    "/m.py\", line 5\n    y = f(x)  # " + words;
      EXPECT_EQ(JudgeSample(quoting).kind, Kind::kError)
          << error["name"] << refusal["name"];
    }
  }
}

TEST(FailureTest, ARuleHoldsOnlyForItsPipelineItsStageAndTheTargetsOwnCode) {
  const Failure refusal = Sample("tvm lacks ops");
  EXPECT_TRUE(JudgeOn("relax", refusal).refuses());
  EXPECT_EQ(JudgeOn("decomposed", refusal).kind, Kind::kError);
  Failure later = refusal;
  later.stage = "tvm-compile";
  EXPECT_EQ(JudgeOn("relax", later).kind, Kind::kError);
  Failure users = refusal;
  users.frames[0].file = "model.py";
  EXPECT_EQ(JudgeOn("relax", users).kind, Kind::kError);
}

TEST(FailureTest, AGuardMayRejectOnlyWhatWasNotPromised) {
  Failure guard = Sample("failed guard");
  EXPECT_TRUE(JudgeOn("saveload", guard).refuses());
  guard.unpromised = false;
  EXPECT_EQ(JudgeOn("saveload", guard).kind, Kind::kError);
}

TEST(FailureTest, AGuardThatALaterStageAddedIsAnErrorOfItsOwn) {
  Failure added = Sample("failed guard");
  added.taken_by_export = true;
  EXPECT_EQ(JudgeOn("functional", added).kind, Kind::kError);
  Failure inherited = Sample("failed guard");
  inherited.unpromised = false;
  EXPECT_NE(JudgeOn("functional", added).signature,
            JudgeOn("functional", inherited).signature);
}

TEST(FailureTest, ScrubsTvmsVariablesWithOrWithoutANumber) {
  EXPECT_EQ(Scrub("lv is not gv, nor inp"), Scrub("lv5 is not gv1, nor inp_0"));
}

TEST(FailureTest, ListsEachOpThatTvmLacks) {
  EXPECT_EQ(JudgeOn("relax", Sample("tvm lacks ops")).refused,
            (std::vector<std::string>{"unfold.default", "to.device"}));
}

TEST(FailureTest, ARefusalThatNamesAnOpIsOneOfThatOp) {
  const auto refused = [](const char* message) {
    return JudgeOn("export", {.message = message, .refused = true}).refused;
  };
  EXPECT_EQ(refused("no rule for torch.ops.aten.flip.default"),
            refused("aten::flip is missing"));
  EXPECT_NE(refused("no rule for aten.flip.default"),
            refused("no rule for aten.roll.default"));
}

TEST(FailureTest, AKernelThatOnnxRuntimeLacksIsARefusal) {
  const Failure failure{
      .type = "NotImplemented",
      .message =
          "[ONNXRuntimeError] : 9 : NOT_IMPLEMENTED : Could not find an "
          "implementation for Mul(14) node with name 'node_Mul_14'",
      .stage = "run",
      .frames = {
          {.file = "onnxruntime/capi/onnxruntime_inference_collection.py"}}};
  EXPECT_EQ(JudgeOn("onnx", failure).outcome, Outcome::kUnsupported);
}

TEST(FailureTest, ADeathIsNeverARefusal) {
  EXPECT_EQ(JudgeOn("relax-fx", {.how = Failure::How::kCrashed,
                                 .message = "unsupported",
                                 .stage = "fx-trace"})
                .kind,
            Kind::kCrash);
  EXPECT_EQ(JudgeOn("export", {.how = Failure::How::kHung}).kind, Kind::kHang);
}

}  // namespace
}  // namespace xf
