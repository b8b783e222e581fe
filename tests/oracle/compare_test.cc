#include "src/oracle/compare.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "src/oracle/oracle.h"

namespace xf {
namespace {

using testing::HasSubstr;

// Returns a view of its input, and has a buffer.
Calls Sound() {
  const Call call{
      .structure = "(*,)",
      .outputs = {{"output 0", "float32", {2}, "cpu", {1.0, 2.0}, 0}},
      .state = {{"input 0", "float32", {2}, "cpu", {1.0, 2.0}, 0},
                {"b0", "int64", {}, "cpu", {int64_t{7}}, 1}}};
  return {call, call};
}

template <typename Spoil>
Kind KindAfter(Spoil spoil, Promise promise = Promise::kAliasing) {
  Calls actual = Sound();
  spoil(actual[1]);
  return Compare(Sound(), actual, promise).kind;
}

TEST(CompareTest, NamesEachKindOfDifference) {
  EXPECT_EQ(KindAfter([](Call&) {}), Kind::kNone);
  EXPECT_EQ(KindAfter([](Call& c) { c.structure = "[*]"; }), Kind::kStructure);
  EXPECT_EQ(KindAfter([](Call& c) { c.outputs.clear(); }), Kind::kStructure);
  EXPECT_EQ(KindAfter([](Call& c) { c.outputs[0].dtype = "float64"; }),
            Kind::kDType);
  EXPECT_EQ(KindAfter([](Call& c) { c.outputs[0].shape = {1, 2}; }),
            Kind::kShape);
  EXPECT_EQ(KindAfter([](Call& c) { c.outputs[0].device = "sim"; }),
            Kind::kDevice);
  EXPECT_EQ(KindAfter([](Call& c) {
              c.outputs[0].values[1] = std::nextafter(2.0, 3);
            }),
            Kind::kValue);
  EXPECT_EQ(KindAfter([](Call& c) { c.state[1].values[0] = int64_t{8}; }),
            Kind::kState);
  EXPECT_EQ(KindAfter([](Call& c) { c.state[0].shape = {2, 1}; }),
            Kind::kState);
  EXPECT_EQ(KindAfter([](Call& c) { c.outputs[0].storage = 2; }), Kind::kAlias);
  EXPECT_EQ(KindAfter([](Call& c) { c.state[1].storage = 0; }), Kind::kAlias);
}

TEST(CompareTest, HoldsAPipelineOnlyToWhatItKeeps) {
  Calls expected = Sound();
  expected[0].gradients = {{"the gradient of p", "float32", {}, "cpu", {3.0}}};
  const auto expect = [&](Keeps keeps, Kind kind, auto spoil) {
    Calls actual = expected;
    EXPECT_EQ(Compare(expected, actual, Promise::kState, kExact, keeps).kind,
              Kind::kNone);
    spoil(actual[0]);
    EXPECT_EQ(Compare(expected, actual, Promise::kState, kExact, keeps).kind,
              kind);
    return Compare(expected, actual, Promise::kState).kind;
  };
  EXPECT_EQ(expect({.gradients = true}, Kind::kGradient,
                   [](Call& c) { c.outputs[0].requires_grad = true; }),
            Kind::kNone);
  EXPECT_EQ(expect({.layout = true}, Kind::kLayout,
                   [](Call& c) { c.outputs[0].strides = {2}; }),
            Kind::kNone);
  EXPECT_EQ(
      expect({.random = true}, Kind::kState, [](Call& c) { c.generator = 1; }),
      Kind::kNone);
  expect({.gradients = true}, Kind::kGradient,
         [](Call& c) { c.gradients[0].values = {3.01}; });
}

TEST(CompareTest, SaysWhichOutputIsWrong) {
  Calls expected = Sound();
  for (Call& call : expected) call.outputs.push_back(call.outputs[0]);
  Calls actual = expected;
  actual[1].outputs[1].values[0] = 5.0;
  EXPECT_THAT(Compare(expected, actual, Promise::kOutputs).outputs,
              testing::ElementsAre(1));
}

TEST(CompareTest, TheEarliestKindWinsAcrossCalls) {
  Calls actual = Sound();
  actual[0].outputs[0].values[0] = 9.0;
  actual[1].outputs[0].dtype = "int32";
  const Verdict verdict = Compare(Sound(), actual, Promise::kAliasing);
  EXPECT_EQ(verdict.kind, Kind::kDType);
  EXPECT_EQ(verdict.detail, "output 0 in call 2: expected float32, got int32");
}

TEST(CompareTest, HoldsAPipelineOnlyToItsPromise) {
  EXPECT_EQ(
      KindAfter([](Call& c) { c.outputs[0].storage = 2; }, Promise::kState),
      Kind::kNone);
  EXPECT_EQ(KindAfter([](Call& c) { c.state[1].values[0] = int64_t{8}; },
                      Promise::kOutputs),
            Kind::kNone);
}

bool Equal(Element expected, Element actual, const char* dtype,
           const Precision& precision = kExact) {
  const auto calls = [&](Element value) {
    return Calls{{.outputs = {{"output 0", dtype, {}, "cpu", {value}}}}};
  };
  return !Compare(calls(expected), calls(actual), Promise::kOutputs, precision)
              .differs();
}

TEST(CompareTest, NumbersAreExact) {
  EXPECT_TRUE(Equal(std::nan(""), std::nan(""), "float32"));
  EXPECT_TRUE(Equal(0.0, -0.0, "float32"));
  EXPECT_FALSE(Equal(std::nan(""), 0.0, "float32"));
  EXPECT_FALSE(Equal(INFINITY * 1.0, -INFINITY * 1.0, "float32"));
  EXPECT_FALSE(Equal(int64_t{1} << 60, (int64_t{1} << 60) + 1, "int64"));
}

TEST(CompareTest, AUsersModuleMayRoundWithinItsDType) {
  EXPECT_TRUE(Equal(84.0, 84.00024, "float32", Tolerance()));
  EXPECT_FALSE(Equal(84.0, 84.25, "float32", Tolerance()));
  EXPECT_FALSE(Equal(0.1, static_cast<double>(0.1F), "float64", Tolerance()));
  EXPECT_FALSE(Equal(int64_t{1000000}, int64_t{1000001}, "int64", Tolerance()));
}

TEST(CompareTest, GivenTolerancesReplaceTheDefaults) {
  EXPECT_FALSE(Equal(84.0, 84.00024, "float32", Tolerance{0, 0}));
  EXPECT_TRUE(Equal(100.0, 101.5, "float32", Tolerance{0.01, 0.5}));
  EXPECT_FALSE(Equal(100.0, 101.6, "float32", Tolerance{0.01, 0.5}));
  const Tolerance loose{1, 1};
  EXPECT_TRUE(Equal(std::nan(""), std::nan(""), "float32", loose));
  EXPECT_FALSE(Equal(1.0, std::nan(""), "float32", loose));
  EXPECT_FALSE(Equal(INFINITY * 1.0, 1.0, "float32", loose));
  EXPECT_FALSE(Equal(int64_t{5}, int64_t{6}, "int64", loose));
}

TEST(CompareTest, ALostCastIsNoRounding) {
  // 0.1 as float16 and as bfloat16.
  EXPECT_FALSE(Equal(0.0999755859375, double{0.1F}, "float32", Tolerance()));
  EXPECT_FALSE(Equal(0.10009765625, double{0.1F}, "float32", Tolerance()));
}

TEST(CompareTest, AnElementMayBeAsNoisyAsATypicalOneButNotAsAnOutlier) {
  const auto differs = [](std::vector<Element> values, double error) {
    Calls expected = {
        {.outputs = {{"output", "float32", {4}, "cpu", std::move(values)}}}};
    Calls actual = expected;
    std::get<double>(actual[0].outputs[0].values[0]) += error;
    return Compare(expected, actual, Promise::kOutputs, Tolerance()).differs();
  };
  EXPECT_FALSE(differs({0.001, 84.0, -90.0, 80.0}, 2.4e-4));
  EXPECT_TRUE(differs({0.001, 1.0, 0.5, 1e6}, 2.4e-4));
  EXPECT_TRUE(differs({1.0, -3e38, -3e38, -3e38}, 2.4e-4));
}

using Numbers = std::vector<double>;

// `in_float64` is empty if the model could not be evaluated so.
bool Agrees(const char* dtype, const Numbers& eager, const Numbers& in_float64,
            const Numbers& actual, const Tolerance& tolerance = {}) {
  const auto leaf = [&](const Numbers& values) {
    return Leaf{"output",
                dtype,
                {std::ssize(values)},
                "cpu",
                {values.begin(), values.end()}};
  };
  Leaf expected = leaf(eager);
  if (!in_float64.empty())
    expected.float64 = std::make_shared<Leaf>(leaf(in_float64));
  return Compare({{.outputs = {expected}}}, {{.outputs = {leaf(actual)}}},
                 Promise::kOutputs, tolerance)
      .ok();
}

// Twenty numbers from `first` to nearly twice that.
Numbers Ramp(double first) {
  Numbers numbers(20);
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = first * (1 + (static_cast<double>(i) / 20));
  return numbers;
}

Numbers With(Numbers numbers, size_t count, double value) {
  numbers.insert(numbers.end(), count, value);
  return numbers;
}

TEST(CompareTest, SmallValuesGetNoMarginOfAFixedSize) {
  for (const double size : {1e-3, 1e-6, 1e-30}) {
    EXPECT_TRUE(Agrees("bfloat16", Ramp(size), {}, Ramp(size * 1.01)));
    EXPECT_FALSE(Agrees("bfloat16", Ramp(size), {}, Ramp(size * 1.1)));
    EXPECT_FALSE(Agrees("bfloat16", Ramp(size), Ramp(size * 1.002), Ramp(0)));
  }
  EXPECT_FALSE(Agrees("float16", Ramp(0), Ramp(0), Ramp(1e-7)));
}

TEST(CompareTest, APipelineMayRoundAFewTimesAsMuchAsEager) {
  EXPECT_FALSE(Agrees("float32", Ramp(1), Ramp(1), Ramp(1.003)));
  EXPECT_TRUE(Agrees("float32", Ramp(1), Ramp(1.001), Ramp(1.003)));
  EXPECT_FALSE(Agrees("float32", Ramp(1), Ramp(1.001), Ramp(1.005)));
  // A single element may be further off than most.
  const auto with_last = [](double last) {
    return Agrees("float32", With(Ramp(1), 1, 2), With(Ramp(1.001), 1, 2),
                  With(Ramp(1), 1, last));
  };
  EXPECT_TRUE(with_last(2.03));
  EXPECT_FALSE(with_last(2.04));
  EXPECT_FALSE(Agrees("bfloat16", Ramp(1), Ramp(1.1), Ramp(0)));
  EXPECT_FALSE(
      Agrees("float32", Ramp(1), Ramp(1.001), Ramp(1.003), {.atol = 0}));
}

TEST(CompareTest, MasksAndOutliersLendNoMarginToOtherElements) {
  for (const size_t count : {1, 100}) {
    const auto agrees = [&](double first) {
      return Agrees("float16", With(Ramp(1), count, -1e4),
                    With(Ramp(1), count, -10003),
                    With(Ramp(first), count, -1e4));
    };
    EXPECT_TRUE(agrees(1.002));
    EXPECT_FALSE(agrees(1.02));
  }
  // Nor does an element of the same size, on which eager itself is far off.
  EXPECT_FALSE(Agrees("float32", With(Ramp(1), 2, 1), With(Ramp(1), 2, 1.5),
                      With(Ramp(1.001), 2, 1)));
}

TEST(CompareTest, ReadsEachEncodingOfABulk) {
  const std::string_view bytes("\0\0\0\0\0\0\0\xC0", 8);
  const auto last = [&](Encoding encoding, size_t count) {
    const Bulk bulk{encoding, 0, count, bytes.data()};
    EXPECT_EQ(bulk.Bytes(), bytes.size());
    return bulk[count - 1];
  };
  EXPECT_EQ(last(Encoding::kFloat64, 1), Element(-2.0));
  EXPECT_EQ(last(Encoding::kFloat32, 2), Element(-2.0));
  EXPECT_EQ(last(Encoding::kBFloat16, 4), Element(-2.0));
  EXPECT_EQ(last(Encoding::kInt64, 1), Element(-(int64_t{1} << 62)));
  EXPECT_EQ(last(Encoding::kInt8, 8), Element(int64_t{-64}));
  EXPECT_EQ(last(Encoding::kUInt8, 8), Element(int64_t{192}));
}

class JudgeTest : public testing::Test {
 protected:
  Verdict On(const char* pipeline) const {
    return Judge(PipelineNamed(pipeline), eager_, run_);
  }

  EagerRun eager_{.calls = Sound()};
  PipelineRun run_{.calls = Sound()};
};

TEST_F(JudgeTest, StatelessPipelinesAreHeldAgainstAFreshModule) {
  eager_.fresh = Sound();
  eager_.calls[1].outputs[0].values[0] = 5.0;
  EXPECT_EQ(On("relax").outcome, Outcome::kOk);
  EXPECT_EQ(On("export").kind, Kind::kValue);
}

TEST_F(JudgeTest, OnlyARefusalExcusesACallAtOtherSizes) {
  eager_.inputs = {"the example", "a larger batch"};
  Failure failure{
      .type = "ValueError", .stage = "run", .refused = true, .call = 2};
  run_.calls[1] = {.failure = std::make_shared<Failure>(failure)};
  EXPECT_TRUE(On("export").ok());
  EXPECT_THAT(On("export").notes,
              testing::ElementsAre(HasSubstr("a larger batch")));
  failure.refused = false;
  run_.calls[1].failure = std::make_shared<Failure>(failure);
  EXPECT_EQ(On("export").kind, Kind::kError);
  EXPECT_THAT(On("export").detail, HasSubstr("call 2 takes a larger batch"));
}

TEST_F(JudgeTest, AnOkNamesTheStateThatWasNotCompared) {
  eager_.inputs = {"one", "two"};
  EXPECT_THAT(On("relax").notes, testing::IsEmpty());
  eager_.changes = {"b0"};
  EXPECT_THAT(On("relax").notes, testing::ElementsAre(HasSubstr("changes b0")));
  EXPECT_THAT(On("export").notes, testing::IsEmpty());
  for (Call& call : run_.calls) call.state.pop_back();
  EXPECT_THAT(On("export").notes,
              testing::ElementsAre(HasSubstr("changes b0")));
}

TEST_F(JudgeTest, SharedMutationIsSkippedOnlyWhereItIsNotPromised) {
  eager_.mutates_shared = true;
  EXPECT_EQ(On("decomposed").outcome, Outcome::kSkipped);
  EXPECT_EQ(On("export").outcome, Outcome::kOk);
}

TEST_F(JudgeTest, AWrongPremiseIsNotThePipelinesFault) {
  run_.calls[0].outputs[0].values[0] = 5.0;
  run_.premise = Sound();
  EXPECT_EQ(On("relax-fx").kind, Kind::kValue);
  run_.premise = run_.calls;
  EXPECT_EQ(On("relax-fx").outcome, Outcome::kSkipped);
}

TEST_F(JudgeTest, EverythingMustArriveOnTheNewDevice) {
  run_.moved_to = "sim";
  EXPECT_EQ(On("moved").kind, Kind::kDevice);
}

TEST_F(JudgeTest, OnlyADeviceThatTheSourceLeavesOpenIsBurntIn) {
  run_ = {.fixed_devices = {{3, "ones", "ones.default", "cpu"}}};
  run_.device_calls = {
      {3, "ones", "named"}, {4, "ones", "default"}, {3, "zeros", "default"}};
  EXPECT_EQ(On("portable").outcome, Outcome::kOk);
  run_.device_calls[0].origin = "default";
  EXPECT_THAT(On("portable").signature, HasSubstr("default device"));
  run_.device_calls[0].origin = "tensor";
  EXPECT_THAT(On("portable").signature, HasSubstr("a tensor"));
}

}  // namespace
}  // namespace xf
