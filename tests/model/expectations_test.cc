#include "src/model/expectations.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "src/base/errors.h"

namespace xf {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Expectations Some() {
  return {.device = Device::kSim,
          .verdicts = {{&PipelineNamed("relax"), "differs dtype"},
                       {&PipelineNamed("strict"), "ok"},
                       {&PipelineNamed("export"), "ok"}}};
}

constexpr std::string_view kSome =
    "# exportfuzz: format 1\n"
    "# exportfuzz: device sim\n"
    "# exportfuzz: expect ok on export, strict\n"
    "# exportfuzz: expect differs dtype on relax\n";

TEST(ExpectationsTest, AreAppendedAndReadBack) {
  const std::string text = WithExpectations("pass", Some());
  EXPECT_EQ(text, "pass\n\n" + std::string(kSome));
  const Expectations read = ReadExpectations(text, "a.py");
  EXPECT_EQ(read.device, Device::kSim);
  EXPECT_EQ(read.verdicts, Some().verdicts);
}

TEST(ExpectationsTest, ReplaceOldOnesWhereTheyStood) {
  EXPECT_EQ(WithExpectations("# a\n# exportfuzz: expect ok on relax\nb\n"
                             "# exportfuzz: device cpu\nc",
                             Some()),
            "# a\n" + std::string(kSome) + "b\nc");
}

TEST(ExpectationsTest, TakeAnySpacingAndLineEnding) {
  const Expectations read = ReadExpectations(
      "\xEF\xBB\xBF#exportfuzz:device sim\r"
      "  #  exportfuzz:  expect\tok  on export,strict\r\n"
      "x = 1  # exportfuzz: not on a line of its own\n"
      "# exportfuzz: expect differs dtype on relax",
      "a.py");
  EXPECT_EQ(read.device, Device::kSim);
  EXPECT_EQ(read.verdicts, Some().verdicts);
}

TEST(ExpectationsTest, AMistakeNamesItsLine) {
  for (const auto& [line, cause] :
       {std::pair{"expect ok", "write 'expect VERDICT on"},
        {"expect differs on relax", "unknown verdict 'differs'"},
        {"expect ok on relaxx", "unknown pipeline 'relaxx'; did you mean"},
        {"expect ok on ,", "it names no pipeline"},
        {"expect ok on relax, relax", "relax already has a verdict"},
        {"device gpu", "choose cpu"},
        {"format 2", "this is format 2"},
        {"expects ok on relax", "'expects' is none of"},
        {"", "'' is none of"}}) {
    const std::string text = std::string("xf 1\r\n# exportfuzz: ") + line;
    EXPECT_THAT(
        [&] { ReadExpectations(text, "a.xf"); },
        ThrowsMessage<InputError>(HasSubstr(std::string("a.xf:2: ") + cause)));
  }
}

}  // namespace
}  // namespace xf
