// Each rule, with a program that breaks it and a near one that does not.

#include <gmock/gmock.h>

#include "src/base/text.h"
#include "src/eval/evaluate.h"
#include "src/program/text.h"

namespace xf {
namespace {

constexpr const char* kSources = R"(xf 1
    input x float32 [4] data=[1, 2, 3, 4]
    input h bfloat16 [2] data=[1, 2]
    input n int8 [2] data=[100, -1]
    input twice int64 [2] data=[1]
    input once int64 [2] data=[1, 0]
    input many int64 [300] data=[0]
    input folded float32 [2, 2] strides=[0, 1] data=[1, 2]
    input later float32 [] data=[1] next=[0.1]
    buffer b int8 [2] data=[1]
    parameter p float32 [] data=[1]
)";

// Statements are separated by semicolons.
std::string Rejected(const std::string& code, Device device) {
  const std::string text = kSources + ReplaceAll(code, ";", "\n") +
                           (Contains(code, "return") ? "" : "\nreturn x");
  const Evaluation evaluation =
      Evaluate(ParseProgram(text, "rule.xf").program, device);
  return evaluation.valid() ? "" : evaluation.rejection->reason;
}

void ExpectRule(const std::string& reason, const std::string& broken,
                const std::string& kept, Device device = Device::kCpu) {
  EXPECT_THAT(Rejected(broken, device), testing::HasSubstr(reason)) << broken;
  EXPECT_EQ(Rejected(kept, device), "") << kept;
}

TEST(RulesTest, UninitialisedMemory) {
  const std::string e = "e = empty_like(x);";
  const std::string half = e + "setitem(e, [:2], 1);";
  ExpectRule("reads uninit", e + "neg_(e)", e + "zero_(e); neg_(e)");
  ExpectRule("reads uninit", e + "to.dtype(e, float64)",
             e + "to.dtype(e, float32)");
  ExpectRule("reads uninit", e + "view.dtype(e, int32)", e + "view(e, [2, 2])");
  ExpectRule("reads uninit", "i = empty_like(once); getitem(x, [i])",
             "i = zeros_like(once); getitem(x, [i])");
  ExpectRule("returns uninit", half + "v = getitem(e, [:3]); return v",
             half + "v = getitem(e, [:2]); return v");
  ExpectRule("returns uninit", e + "set_.source_Tensor(x, e); return n",
             e + "set_.source_Tensor(x, e); zero_(e); return n");
}

TEST(RulesTest, ACastMayRoundOnlyOnce) {
  const auto to_half = [](const std::string& value) {
    return "v = full([2], " + value + ", dtype=float64); to.dtype(v, float16)";
  };
  // The first lies just above a tie, on which it falls if it becomes a float32.
  ExpectRule("rounded twice", to_half("1.000488281250001"), to_half("0.1"));
  EXPECT_EQ(Rejected("to.dtype(later, bfloat16)", Device::kCpu), "");
}

TEST(RulesTest, NoDecisionRestsOnARoundedOrRandomValue) {
  for (const std::string make : {"v = sigmoid(x);", "v = rand_like(x);"}) {
    EXPECT_NE(Rejected(make + "gt.Scalar(v, 0.5)", Device::kCpu), "") << make;
    EXPECT_NE(Rejected(make + "to.dtype(v, int8)", Device::kCpu), "") << make;
    EXPECT_EQ(Rejected(make + "copy_(x, v)", Device::kCpu), "") << make;
  }
}

TEST(RulesTest, ANegativeVarianceHasNoBound) {
  const std::string rows = "v = view(x, [1, 4]); minus = neg(x);";
  ExpectRule("bound", rows + "batch_norm(v, x, minus)",
             rows + "batch_norm(v, minus, x)");
}

TEST(RulesTest, AttentionHasAValueForEachKey) {
  const std::string views = "q = view(x, [1, 2, 2]); k = getitem(q, [:, :1]);";
  EXPECT_NE(
      Rejected(views + "scaled_dot_product_attention(q, k, q)", Device::kCpu),
      "");
  EXPECT_EQ(
      Rejected(views + "scaled_dot_product_attention(q, k, k)", Device::kCpu),
      "");
}

TEST(RulesTest, WhatCudaLacksOrRounds) {
  const auto expect = [](const std::string& reason, const std::string& broken,
                         const std::string& kept) {
    ExpectRule(reason, broken, kept, Device::kCuda);
    EXPECT_EQ(Rejected(broken, Device::kSim), "") << broken;
  };
  expect("matrices of integers", "matmul(once, once)", "matmul(x, x)");
  const std::string scatter = "scatter_reduce_.two(v, 0, once, w, amax)";
  expect("for bool", "w = gt.Scalar(once, 0); v = clone(w);" + scatter,
         "w = neg(once); v = clone(w);" + scatter);
  expect("reciprocal", "remainder.Scalar(x, 3)",
         "remainder.Scalar(x, 2); remainder.Scalar(once, 3)");
  expect("logarithms", "pow.Tensor_Scalar(x, 2)", "pow.Tensor_Scalar(once, 2)");
  expect("cosines", "hann_window(1)", "arange(3)");
  expect("error bound", "layer_norm(x, [4])", "sum(x)");
  expect("autocast", "autocast(bfloat16); sum(h); end()",
         "autocast(bfloat16); neg(h); end()");
}

TEST(RulesTest, WritesToElementsThatShareMemory) {
  ExpectRule("share memory", "v = expand(x, [2, 4]); zero_(v)",
             "v = expand(x, [1, 4]); zero_(v)");
  ExpectRule("share memory", "v = unfold(x, 0, 2, 1); zero_(v)",
             "v = unfold(x, 0, 2, 2); zero_(v)");
  ExpectRule("share memory", "setitem(folded, [0], 5)",
             "v = clone(folded); setitem(v, [0], 5)");
  ExpectRule("share memory",
             "v = unfold(x, 0, 2, 1); z = zeros([1, 2]); slice_scatter(v, z, "
             "0, 0, 1, 1)",
             "v = unfold(x, 0, 2, 2); z = zeros([1, 2]); slice_scatter(v, z, "
             "0, 0, 1, 1)");
}

TEST(RulesTest, WritesThatOverlapTheirSource) {
  const std::string even = "v = getitem(x, [::2]);";
  ExpectRule("also reads", even + "setitem(x, [1:3], v)",
             even + "setitem(x, [1::2], v)");
  ExpectRule("also reads", "v = view(x, [2, 2]); w = t(v); add_.Tensor(v, w)",
             "v = view(x, [2, 2]); add_.Tensor(v, v)");
  ExpectRule("also reads", "_foreach_neg_([x, x])", "_foreach_neg_([x, h])");
}

TEST(RulesTest, RacingPositions) {
  ExpectRule("race", "index_put_(h, [twice], later)",
             "v = neg(h); index_put_(h, [twice], v, accumulate=true)");
  ExpectRule("race", "setitem(x, [[3, -1]], 0)", "setitem(x, [[2, -1]], 0)");
  for (const std::string code : {"index_copy_(b, 0, I, n)", "put_(b, I, n)",
                                 "scatter_.src(b, 0, I, n)"}) {
    const std::string zeroed = "zero_(n);" + code;
    ExpectRule("race", ReplaceAll(zeroed, "I", "twice"),
               ReplaceAll(zeroed, "I", "once"));
  }
}

TEST(RulesTest, InexactArithmetic) {
  const std::string reason = "round or overflow";
  ExpectRule(reason, "add_.Scalar(x, 0.1)", "add_.Scalar(x, 0.25)");
  ExpectRule(reason, "add_.Scalar(h, 255)", "add_.Scalar(x, 255)");
  ExpectRule(reason, "add.Tensor(n, n)", "add.Tensor(n, b)");
  ExpectRule(reason, "mul.Scalar(n, 2)", "mul.Scalar(b, 2)");
  ExpectRule(reason, "gt.Scalar(n, 200)", "gt.Scalar(n, 100)");
  ExpectRule(reason, "div.Scalar(x, 3)", "div.Scalar(x, 4)");
  ExpectRule(reason, "remainder.Scalar(x, 0)", "remainder.Scalar(x, 3)");
  ExpectRule(reason, "div_.Scalar_mode(x, 3, rounding_mode=none)",
             "div_.Scalar_mode(x, 3, rounding_mode=floor)");
  ExpectRule(reason, "pow.Tensor_Scalar(x, 0.5)", "pow.Tensor_Scalar(x, 3)");
  ExpectRule(reason, "pow.Tensor_Scalar(x, many.size(0))",
             "pow.Tensor_Scalar(x, h.size(0))");
  ExpectRule(reason, "scatter_.value_reduce(h, 0, many, 1, reduce=add)",
             "scatter_.value_reduce(h, 0, twice, 1, reduce=add)");
}

TEST(RulesTest, Casts) {
  ExpectRule("casts", "to.dtype(n, uint8)", "to.dtype(n, int16)");
  ExpectRule("casts", "fill_.Scalar(n, nan)", "fill_.Scalar(x, nan)");
  ExpectRule("casts", "v = full([2], 1e300, dtype=float64); copy_(h, v)",
             "copy_(h, later)");
  ExpectRule("casts", "tensor([300], dtype=int8)", "tensor([300], dtype=bool)");
  ExpectRule("below 2^53", "tensor(9007199254740993)", "tensor(1099511627779)");
}

TEST(RulesTest, Sequences) {
  ExpectRule("not exact", "linspace(0, 1, 4)", "linspace(0, 1, 5)");
  ExpectRule("not exact", "linspace(0, 1, 3, dtype=int64)",
             "linspace(0, 2, 3, dtype=int64)");
  ExpectRule("not exact", "arange.start_step(0, 1, 0.1)",
             "arange.start_step(0, 1, 0.25)");
  ExpectRule("not exact", "arange.start_step(0, 2, 0.5, dtype=int64)",
             "arange.start_step(0, 2, 0.5, dtype=float64)");
  ExpectRule("not exact", "logspace(0, 1, 2, 10.0)", "logspace(0, 1, 2, 4.0)");
}

TEST(RulesTest, RestridingStaysWithinTheOperand) {
  const std::string even = "v = getitem(x, [::2]);";
  ExpectRule("outside", even + "as_strided(v, [2], [1])",
             even + "as_strided(v, [2], [2])");
  ExpectRule("outside", "resize_(x, [5])", "resize_(x, [3])");
}

TEST(RulesTest, OnlyANewEmptyOutTensorIsResized) {
  const std::string kept = "o = zeros([0]); neg.out(x, out=o)";
  ExpectRule("resizes", "o = zeros([2]); neg.out(x, out=o)", kept);
  ExpectRule(
      "resizes",
      "v = neg(x); w = getitem(v, [:0]); o = detach(w); neg.out(x, out=o)",
      kept);
}

TEST(RulesTest, ReinterpretedBitsAreStable) {
  const std::string pun = "v = view.dtype(x, int32);";
  ExpectRule("reinterprets", pun + "zero_(x)", pun + "neg_(x)");
  ExpectRule("reinterprets", "view.dtype(n, bool)", "view.dtype(b, bool)");
}

TEST(RulesTest, Limits) {
  ExpectRule("over the limit", "expand(x, [2000000, 4])",
             "expand(x, [1000, 4])");
  ExpectRule("over the limit", "zeros([1000000000])", "zeros([1000])");
  ExpectRule("over the limit", "zeros([0, 1000000000])", "zeros([0, 1000])");
  ExpectRule("over the limit", "tensor_split.sections(x, 1000000000)[0]",
             "tensor_split.sections(x, 10)[0]");
}

TEST(RulesTest, AttentionTakesNoExpandedTensor) {
  const std::string attend = "a = scaled_dot_product_attention(q, q, q)";
  ExpectRule("attends to",
             "o = ones([1, 1, 1, 2]); q = expand(o, [1, 1, 2, 2]);" + attend,
             "q = ones([1, 1, 2, 2]);" + attend);
}

TEST(RulesTest, ASourceBeyondTheAllocatorsLimitIsRejected) {
  const Program program =
      ParseProgram("xf 1\ninput x complex128 [4194304] data=[1, 2]\nreturn x\n",
                   "test.xf")
          .program;
  EXPECT_FALSE(Evaluate(program, Device::kCpu).valid());
}

TEST(RulesTest, OnlyTheHostHasPinnedMemory) {
  ExpectRule("pins memory", "ones([2], device=device, pin_memory=true)",
             "v = ones([4], pin_memory=true); copy_(v, x, non_blocking=true)",
             Device::kSim);
}

TEST(RulesTest, WhatPythonWouldDoDifferently) {
  const std::string sub = "s = make_subclass(x);";
  ExpectRule("another dtype", "set_.source_Tensor(x, h)",
             "set_.source_Tensor(x, later)");
  ExpectRule("pins memory", "ones([2], pin_memory=true)",
             "ones([2], pin_memory=false)");
  ExpectRule("flat list", "getitem(x, [[[0], [1]]])", "getitem(x, [[0, 1]])");
  ExpectRule("metadata of module state", "unsqueeze_(b, 0)",
             "unsqueeze_(n, 0)");
  ExpectRule("in-place metadata", sub + "unsqueeze_(n, 0)",
             sub + "unsqueeze(n, 0)");
  ExpectRule("autograd records", sub + "copy_(s, p)",
             sub + "copy_(s, p) @no_grad");
  ExpectRule("rebind", "s = make_subclass(b); add_.Tensor(b, s) @operator",
             "s = make_subclass(b); add_.Tensor(b, s)");
  ExpectRule("only some devices", "setitem(n, [0], p)", "setitem(x, [0], p)");
  ExpectRule("overrides nothing", "subclass hook; overridden(x)",
             "subclass hook;" + sub + "overridden(s)");
  ExpectRule("no storage", "subclass wrapper;" + sub,
             "subclass counting;" + sub);
  ExpectRule("PyTorch rejects it", "neg_(p)", "neg_(p) @no_grad");
}

TEST(RulesTest, HoldInTheSecondCall) {
  ExpectRule("in the second call", "neg_(later)", "zero_(later)");
  ExpectRule("in the second call", "add_.Scalar(b, 100)", "add_.Scalar(b, 50)");
}

}  // namespace
}  // namespace xf
