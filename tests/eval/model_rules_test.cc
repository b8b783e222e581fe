// The parts of models: what they compute, and the rules that they keep.

#include <gmock/gmock.h>

#include "src/base/text.h"
#include "src/eval/evaluate.h"
#include "src/program/text.h"

namespace xf {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kSources = R"(
    input x float32 [2] data=[1, 2] next=[3, 4]
    input rows float32 [3, 2] data=[1, 2, 3, 4, 5, 7]
    input yes bool [] data=[1] next=[0]
    input n int64 [] data=[2] next=[0]
    input batch float32 [2, 2, 2] data=[1, 2, 4, 3, -1, 0, 2, 5]
    buffer b float32 [2] data=[10, 20]
    buffer twin float32 [2] base=b @same
    parameter p float32 [2] data=[1]
)";

// Statements are separated by semicolons.
Evaluation Evaluated(const std::string& code, const std::string& head = "") {
  const std::string text =
      "xf 1\n" + head + kSources + ReplaceAll(code, ";", "\n");
  return Evaluate(ParseProgram(text, "model.xf").program, Device::kCpu);
}

std::string Rejected(const std::string& code) {
  const Evaluation evaluation = Evaluated(code + "; return x");
  return evaluation.valid() ? "" : evaluation.rejection->reason;
}

void ExpectRule(const std::string& reason, const std::string& broken,
                const std::string& kept) {
  EXPECT_THAT(Rejected(broken), HasSubstr(reason)) << broken;
  EXPECT_EQ(Rejected(kept), "") << kept;
}

// The first element of the first output, in each call.
std::vector<double> Firsts(const std::string& code,
                           const std::string& head = "") {
  const Evaluation evaluation = Evaluated(code, head);
  if (!evaluation.valid()) throw std::logic_error(evaluation.rejection->reason);
  std::vector<double> firsts;
  for (const Call& call : evaluation.eager.calls)
    firsts.push_back(std::get<double>(call.outputs[0].values[0]));
  return firsts;
}

TEST(ModelTest, ReboundStateLeavesItsOtherNameBehind) {
  EXPECT_THAT(Firsts("v = add.Tensor(b, x); rebind(b, v); return v"),
              ElementsAre(11, 14));
  EXPECT_THAT(
      Firsts("v = add.Tensor(b, x); rebind(b, v); w = neg(twin); return w"),
      ElementsAre(-10, -10));
  EXPECT_THAT(Firsts("add_.Tensor(b, x); w = neg(twin); return w"),
              ElementsAre(-11, -14));
}

TEST(ModelTest, ALazyBufferKeepsItsFirstValue) {
  EXPECT_THAT(Firsts("v = neg(x); l = lazy_buffer(v); w = neg(l); return w"),
              ElementsAre(1, 1));
}

TEST(ModelTest, CallsTakeTheTwoSetsOfInputsInTurn) {
  EXPECT_THAT(Firsts("add_.Tensor(b, x); v = clone(b); return v", "calls 4"),
              ElementsAre(11, 14, 15, 18));
}

TEST(ModelTest, ControlFlowFollowsTheData) {
  EXPECT_THAT(Firsts("cond(yes); u = neg(x); else(u); v = clone(x); "
                     "r = end(v); return r"),
              ElementsAre(-1, 3));
  const std::string doubles = "c = carry(x); d = mul.Scalar(c, 2); r = end(d)";
  EXPECT_THAT(Firsts("i = while_loop(n);" + doubles + "; return r"),
              ElementsAre(4, 3));
  EXPECT_THAT(Firsts("submodule(3);" + doubles + "; return r"),
              ElementsAre(8, 24));
  EXPECT_THAT(Firsts("row = scan(rows); c = carry(x); d = add.Tensor(c, row); "
                     "r = end(d); return r"),
              ElementsAre(10, 12));
}

TEST(ModelTest, AFunctionKeepsToItsOwnTensors) {
  const auto map = [](const std::string& body) {
    return "row = map(rows);" + body + "; r = end(v)";
  };
  const std::string kept = map("v = clone(row); neg_(v)");
  ExpectRule("from outside", map("v = clone(row); neg_(x)"), kept);
  ExpectRule("from outside", map("v = clone(row); neg_(row)"), kept);
  ExpectRule("of its own", map("v = view(row, [2])"), kept);
  ExpectRule("two tensors", map("v = add.Tensor(b, twin)"),
             map("v = add.Tensor(b, b)"));
  ExpectRule("plain tensors", map("v = neg(p)"), map("v = neg(b)"));
  ExpectRule("has ended", kept + "; neg(v)", kept + "; neg(r)");
}

TEST(ModelTest, BranchesAgree) {
  const std::string first = "cond(yes); u = neg(x); else(u);";
  ExpectRule("must agree", first + "v = to.dtype(x, int32); r = end(v)",
             first + "v = clone(x); r = end(v)");
}

TEST(ModelTest, LoopsAreBounded) {
  const std::string body = "; c = carry(x); d = neg(c); r = end(d)";
  ExpectRule("16 rounds", "i = while_loop(17)" + body,
             "i = while_loop(16)" + body);
}

TEST(ModelTest, OnlySlotsAreRebound) {
  ExpectRule("is rebound", "v = neg(b); rebind(x, v)",
             "v = neg(x); rebind(b, v)");
  ExpectRule("requires grad", "v = neg(p); rebind(b, v)",
             "v = neg(p) @no_grad; rebind(b, v)");
}

TEST(ModelTest, WhatPythonWouldRejectIsInvalid) {
  const std::string z = "z = view_as_complex(rows);";
  ExpectRule("conjugate", z + "c = conj(z); custom_scale_(c, 2)",
             z + "custom_scale_(z, 2)");
  ExpectRule("conjugate", z + "c = conj(z); new_tensor(c, [1.0])",
             z + "new_tensor(z, [1.0])");
  ExpectRule("whole numbers", "tensor([1.0], dtype=uint64)",
             "tensor([1], dtype=uint64)");
  const std::string mapped = "r = map(rows); s = neg(r); m = end(value=s);";
  ExpectRule("detach", mapped + "detach_(m)", mapped + "detach(m)");
  const std::string nested = "autocast(bfloat16); autocast(float16);";
  ExpectRule("caches one cast", nested + "linear(p, rows); end(); end()",
             nested + "linear(x, rows); end(); end()");
  const std::string sub = "s = make_subclass(x); inference_mode(true);";
  ExpectRule("outside inference", sub + "neg(s); end()", sub + "neg(x); end()");
}

TEST(ModelTest, AWrapperSubclassTakesNoConjugateView) {
  const auto is_valid = [](const std::string& code) {
    return Evaluated(code + "; return c",
                     "subclass wrapper\n"
                     "input z complex64 [1] data=[1, 2] @subclass\n")
        .valid();
  };
  EXPECT_FALSE(is_valid("c = conj(z)"));
  EXPECT_TRUE(is_valid("c = neg(z)"));
}

TEST(ModelTest, ACompositeViewOfAConjugateIsAView) {
  const Evaluation evaluation = Evaluate(ParseProgram(R"(xf 1
      input z complex64 [2, 2] data=[1, 2]
      c = adjoint(z)
      v = atleast_2d(c)
      return v, z)",
                                                      "conjugate.xf")
                                             .program,
                                         Device::kCpu);
  const auto& outputs = evaluation.eager.calls.at(0).outputs;
  EXPECT_EQ(outputs[0].storage, outputs[1].storage);
}

TEST(ModelTest, AutocastChangesOnlyWhatIsInside) {
  const Evaluation evaluation = Evaluated(
      "autocast(bfloat16); u = linear(x, rows); end(); v = linear(x, rows); "
      "return u, v");
  ASSERT_TRUE(evaluation.valid()) << evaluation.rejection->reason;
  const auto& outputs = evaluation.eager.calls[0].outputs;
  EXPECT_NE(outputs[0].dtype, outputs[1].dtype);
  EXPECT_EQ(outputs[0].values[2], Element(19.0));
}

TEST(ModelTest, OnlyWhatRoundsHasAMarginAndHalfPrecisionIsBeyondIt) {
  const Evaluation evaluation =
      Evaluated("u = layer_norm(batch, [2, 2]); v = neg(batch); return u, v");
  ASSERT_TRUE(evaluation.valid()) << evaluation.rejection->reason;
  const auto& outputs = evaluation.eager.calls[0].outputs;
  EXPECT_GT(outputs[0].margin, 0);
  EXPECT_LT(outputs[0].margin, 0x1p-13);
  EXPECT_EQ(outputs[1].margin, 0);
}

TEST(ModelTest, NothingDiscontinuousFollowsRounding) {
  const std::string rounds = "u = layer_norm(batch, [2, 2]);";
  EXPECT_NE(Rejected(rounds + "gt.Scalar(u, 0)"), "");
  EXPECT_NE(Rejected(rounds + "to.dtype(u, int32)"), "");
  EXPECT_EQ(Rejected(rounds + "relu(u)"), "");
}

}  // namespace
}  // namespace xf
