#include "src/triage/title.h"

#include <gtest/gtest.h>

#include "tests/triage/programs.h"

namespace xf {
namespace {

Fault On(const std::string& pipeline, Kind kind, const std::string& body) {
  return {.program = WithTwoInputs(body),
          .pipeline = &PipelineNamed(pipeline),
          .kind = kind};
}

Step Blaming(Evidence evidence, const std::string& file) {
  return {.evidence = evidence,
          .stack = {{.function = "Owner.guilty", .file = file}}};
}

TEST(TitleTest, SaysWhatGoesWrongForWhichCallAndWhere) {
  Fault fault = On("relax", Kind::kDType,
                   "input n int64 [] data=[2]\nv = add.Tensor(x, n) @operator\n"
                   "return v\n");
  fault.step = Blaming(Evidence::kConverter, "tvm/relax/frontend/a.py");
  EXPECT_EQ(TitleOf(fault),
            "TVM's `from_exported_program` gives the wrong dtype for `x0 + x2` "
            "when `x2` is 0-dim, int64 (in `guilty`)");
  EXPECT_EQ(ProjectOf(fault), "TVM");
}

TEST(TitleTest, AStepOfPyTorchIsNotTvmsFault) {
  Fault fault = On("relax", Kind::kValue, "v = neg(x) @method\nreturn v\n");
  fault.step = Blaming(Evidence::kHandler, "torch/_decomp/decompositions.py");
  EXPECT_EQ(ProjectOf(fault), "PyTorch");
  EXPECT_EQ(TitleOf(fault),
            "`run_decompositions` gives wrong values for `x0.neg()` (in "
            "`guilty`)");
}

TEST(TitleTest, NamesBlocksInWordsAndNoTracer) {
  Fault fault = On("strict", Kind::kError,
                   "grad_mode(false)\nv = neg(x) @method\nend()\nreturn v\n");
  fault.signature = "KeyError in a.py:f: _";
  fault.step = Blaming(Evidence::kTracer, "torch/fx/proxy_tensor.py");
  EXPECT_EQ(TitleOf(fault),
            "Strict `torch.export` raises KeyError on `x0.neg()` inside "
            "`grad_mode`");
}

}  // namespace
}  // namespace xf
