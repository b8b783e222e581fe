#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "src/base/text.h"
#include "src/report/bug_report.h"
#include "src/report/overview.h"
#include "src/store/summary.h"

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

TEST(SummaryTest, OnlyARunThatPassesIsCalledClean) {
  Summary summary{.seeds = {1}, .ended = true};
  EXPECT_THAT(ClosingText(summary, {}, "out"), Not(HasSubstr("No new fault")));
  summary.record.Count("export", {});
  EXPECT_THAT(ClosingText(summary, {}, "out"), HasSubstr("No new fault"));
  summary.broken = "it broke";
  EXPECT_THAT(ClosingText(summary, {}, "out"), Not(HasSubstr("No new fault")));
}

TEST(SummaryTest, APipelinesNameStaysTextInMarkdown) {
  const std::string text =
      MarkdownSummary({.pipelines = {{.name = "_a|b_", .skipped = "<why>"}}});
  EXPECT_THAT(text, HasSubstr("| \\_a\\|b\\_ | 0 |"));
  EXPECT_THAT(text, HasSubstr("\\_a\\|b\\_ was skipped: &#60;why\\>"));
}

}  // namespace
}  // namespace xf
