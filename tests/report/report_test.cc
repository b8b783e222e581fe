#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "src/base/text.h"
#include "src/report/bug_report.h"
#include "src/report/summary.h"

namespace xf {
namespace {

using testing::HasSubstr;
using testing::Not;

Fault Finding(const std::string& id, bool known) {
  return {.id = id,
          .pipeline = &PipelineNamed("relax"),
          .kind = Kind::kError,
          .title = "title of " + id,
          .known = known};
}

TEST(ReportTest, AMessageCannotCloseItsFence) {
  Fault fault = Finding("a", false);
  fault.detail = "before\n```\n<script>";
  EXPECT_THAT(BugReport(fault, "pass", ""),
              HasSubstr("````text\nbefore\n```\n<script>\n````\n"));
}

TEST(ReportTest, ALineForATerminalHasNoControlCharacters) {
  EXPECT_EQ(OneLine("\n a\x1b[2Jb\nc", 40), "a [2Jb");
  EXPECT_EQ(OneLine("caf\xC3\xA9s", 4), "caf...");
}

TEST(SummaryTest, PointsAtNewFaultsAndOnlyCountsKnownOnes) {
  const std::string text =
      ClosingText({.fixed = {"old"}},
                  {Finding("fresh", false), Finding("stale", true)}, "out");
  EXPECT_THAT(
      text,
      HasSubstr(
          "1 new fault:\n  title of fresh\n    out/findings/fresh/report.md"));
  EXPECT_THAT(text, HasSubstr("1 known fault came up again"));
  EXPECT_THAT(text, HasSubstr("fixed: old"));
  EXPECT_THAT(text, Not(HasSubstr("stale")));
}

TEST(SummaryTest, ABrokenRunIsNotCalledClean) {
  EXPECT_THAT(ClosingText({}, {}, "out"), HasSubstr("No new fault"));
  EXPECT_THAT(ClosingText({.broken = "it broke"}, {}, "out"),
              Not(HasSubstr("No new fault")));
}

TEST(TallyTest, AnErrorDiffersButWasNotCompared) {
  PipelineTally counts;
  counts.Count({});
  counts.Count(Verdict::Differs(Kind::kValue, ""));
  counts.Count(Verdict::Differs(Kind::kError, ""));
  counts.Count({.outcome = Outcome::kUnsupported});
  EXPECT_EQ(counts.checked, 2);
  EXPECT_EQ(counts.differs, 2);
  EXPECT_EQ(counts.unsupported, 1);
}

}  // namespace
}  // namespace xf
