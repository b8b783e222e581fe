#include "src/program/text.h"

#include <gmock/gmock.h>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/program/python.h"

namespace xf {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

const std::string kHead = "xf 1\ninput x float32 [2] data=[1, 2]\n";
const std::string kProgram = kHead + "\n# Twice.\ny = neg(x)\nreturn y\n";

std::string ErrorOf(const std::string& text) {
  try {
    ParseProgram(text, "a.xf");
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST(TextTest, ErrorsNameTheFileTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"y = neg(z)", "'z' is not defined"},
      {"y = neg(x", "expected ')' but found nothing"},
      {"y = neg()", "neg needs 'self'"},
      {"y = neg(x, x)", "too many arguments for neg"},
      {"y = neg(x) x", "expected the end of the line"},
      {"x = neg(x)", "the name 'x' is taken"},
      {"nan = neg(x)", "the name 'nan' is taken"},
      {"y = chunk(x, 2)", "expected '['"},
      {"y = add.Scalar(x, \"1\")", "expected a number"},
      {"y = add.Scalar(x, 1, alpha=2) @operator", "cannot express"},
      {"y = setitem(x, [0], 1)", "cannot express"},
      {"input y int8 [1] data=[128]", "do not fit int8"},
      {"input y int8 [1]", "needs data"},
      {"input y int8 [1] base=x", "same dtype"},
      {"input y int8 [1] strides=[1, 1] data=[0]", "one stride"},
      {"input y int8 [3] dynamic=[1, 4] data=[0]", "out of range"},
      {"buffer y int8 [1] data=[0] next=[1]", "are for inputs"},
      {"buffer y int8 [1] data=[0] @keyword", "only an input is passed"},
      {"input y float32 [1] base=x @same", "its base's sizes"},
      {"input y int8 [] data=[0] @number", "a number is"},
      {"input y int8 [3] dynamic=[0, 9, 0, 2, 8] data=[0]", "in its range"},
  };
  for (const auto& [line, cause] : cases) {
    EXPECT_THAT(ErrorOf(kHead + line + "\nreturn x\n"),
                AllOf(StartsWith("a.xf:3: "), HasSubstr(cause)));
  }
}

TEST(TextTest, RejectsAMisshapenFile) {
  EXPECT_EQ(ErrorOf(""), "a.xf:1: the file holds no program");
  EXPECT_EQ(ErrorOf("import torch"), "a.xf:1: a program starts with 'xf 1'");
  EXPECT_THAT(ErrorOf("xf 2"), HasSubstr("this is format 2"));
  EXPECT_THAT(ErrorOf("\xFF\xFEx"), HasSubstr("UTF-16"));
  EXPECT_EQ(ErrorOf(kHead), "a.xf:2: 'return' is missing");
  EXPECT_EQ(ErrorOf(kProgram + "neg_(x)"),
            "a.xf:7: nothing may follow 'return'");
  EXPECT_THAT(ErrorOf(kHead + "neg_(x)\ninput y bool [] data=[1]"),
              HasSubstr("a.xf:4: declare inputs and state before"));
}

TEST(TextTest, SuggestsWhatWasMeant) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"y = unfodl(x, 0, 1, 1)", "unfold"},
      {"y = add.Scalar(x, 1, alpah=2)", "alpha"},
      {"y = to.dtype(x, flaot32)", "float32"},
      {"y = zeros(x.shap)", "shape"},
      {"neg_(x) @nograd", "no_grad"},
      {"input y int8 [1] stride=[1]", "strides"},
  };
  for (const auto& [line, meant] : cases) {
    EXPECT_THAT(ErrorOf(kHead + line),
                HasSubstr("did you mean '" + meant + "'"));
  }
}

TEST(TextTest, ReadsAnyLineEndingAndAByteOrderMark) {
  const Program plain = ParseProgram(kProgram, "a.xf").program;
  for (const std::string& text :
       {ReplaceAll(kProgram, "\n", "\r\n"), ReplaceAll(kProgram, "\n", "\r"),
        "\xEF\xBB\xBF" + kProgram, std::string(Trim(kProgram))}) {
    const ParsedProgram parsed = ParseProgram(text, "a.xf");
    EXPECT_TRUE(parsed.program == plain);
    EXPECT_THAT(parsed.lines, testing::ElementsAre(5, 6));
  }
}

TEST(TextTest, EnforcesItsLimits) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"input y bool [2048, 2049] data=[0]", "4194304 elements"},
      {"input y bool [0, 4194305] data=[0]", "4194304 elements"},
      {"input y bool [2] strides=[4194304] data=[0]", "reach past"},
      {"input y bool [1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1] data=[0]",
       "16 dimensions"},
      {"input y int64 [] data=[9007199254740993]", "within 2^53"},
      {"fill_.Scalar(x, 9223372036854775808)", "fits 64 bits"},
      {"y = tensor(" + std::string(100'000, '['), "nested too deeply"},
      {std::string(201, 'a') + "(x)", "over 200 letters"},
  };
  for (const auto& [line, cause] : cases) {
    EXPECT_THAT(ErrorOf(kHead + line), HasSubstr(cause));
  }
  std::string longest = kHead + "input y bool [2048, 2048] data=[0]\n";
  for (size_t i = 0; i < kMaxStatements; ++i) longest += "neg_(x)\n";
  EXPECT_EQ(ErrorOf(longest + "return x"), "no error");
  EXPECT_THAT(ErrorOf(longest + "neg_(x)"), HasSubstr("100000 statements"));
}

TEST(TextTest, NamesInTheFileNeverReachPython) {
  const Program program =
      ParseProgram(kHead + "__import__ = neg(x)\nreturn __import__", "a.xf")
          .program;
  EXPECT_EQ(PrintOneLine(program, Device::kCpu), "v0 = -x0");
}

TEST(TextTest, RealsReadBackAsReals) {
  EXPECT_EQ(FormatReal(2), "2.0");
  EXPECT_EQ(FormatReal(0.1), "0.1");
  EXPECT_EQ(FormatReal(1e300), "1e+300");
}

}  // namespace
}  // namespace xf
