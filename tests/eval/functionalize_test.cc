#include "src/eval/functionalize.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "src/base/text.h"
#include "src/eval/evaluate.h"
#include "src/oracle/oracle.h"
#include "src/program/text.h"

namespace xf {
namespace {

Outcome OutcomeOf(const std::string& code) {
  const Program program =
      ParseProgram("xf 1\ninput x float32 [6] data=[1, 2, 3]\n" +
                       ReplaceAll(code, ";", "\n") + "\nreturn x",
                   "a.xf")
          .program;
  const Evaluation evaluation = Evaluate(program, Device::kCpu);
  EXPECT_TRUE(evaluation.valid()) << evaluation.rejection->reason;
  return Judge(PipelineNamed("functionalize"), evaluation.eager,
               RunFunctionalized(program, Device::kCpu))
      .outcome;
}

TEST(FunctionalizeTest, AWriteThroughAnUnfoldDiffersOnlyWithGaps) {
  EXPECT_EQ(OutcomeOf("v = unfold(x, 0, 2, 4); neg_(v)"), Outcome::kDiffers);
  EXPECT_EQ(OutcomeOf("v = unfold(x, 0, 2, 2); neg_(v)"), Outcome::kOk);
}

TEST(FunctionalizeTest, CompositeOpsKeepTheirAliasing) {
  EXPECT_EQ(OutcomeOf("v = type_as(x, x); w = atleast_2d(v); neg_(w)"),
            Outcome::kOk);
}

TEST(FunctionalizeTest, StateCarriesIntoTheSecondCall) {
  EXPECT_EQ(OutcomeOf("buffer b float32 [6] strides=[2] data=[1];"
                      "add_.Tensor(b, x); add_.Tensor(x, b)"),
            Outcome::kOk);
}

TEST(FunctionalizeTest, NeedsNoMetaKernelFromPythonAndTellsNoWorker) {
  EXPECT_EQ(OutcomeOf("logical_not_(x)"), Outcome::kOk);
  EXPECT_STREQ(std::getenv("TORCH_DISABLE_FUNCTIONALIZATION_META_REFERENCE"),
               "0");
}

TEST(FunctionalizeTest, SkipsWhatItDoesNotPromise) {
  EXPECT_EQ(OutcomeOf("v = getitem(x, [1:]); resize_(v, [2])"),
            Outcome::kSkipped);
  EXPECT_EQ(OutcomeOf("input y float32 [2] base=x; neg_(y)"),
            Outcome::kSkipped);
  EXPECT_EQ(OutcomeOf("s = make_subclass(x)"), Outcome::kSkipped);
}

}  // namespace
}  // namespace xf
