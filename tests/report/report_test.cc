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
  EXPECT_THAT(BugReport(fault, {.repro = "pass"}),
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
  EXPECT_THAT(text, HasSubstr("  1. title of fresh [fresh]\nNext: cat "
                              "out/findings/fresh/report.md"));
  EXPECT_THAT(text, HasSubstr("1 known fault came up again"));
  EXPECT_THAT(text, HasSubstr("fixed: old"));
  EXPECT_THAT(text, Not(HasSubstr("stale")));
}

TEST(SummaryTest, StaysShortAndItsColumnsFitTheLongestName) {
  std::vector<Fault> findings;
  findings.reserve(500);
  for (int i = 0; i < 500; ++i)
    findings.push_back(Finding(std::to_string(i), false));
  Summary summary;
  summary.tally.seconds["start"] = 55;
  summary.tally.pipelines["export"] = {.sent = 4, .agreed = 4};
  summary.tally.sweep["export"] = {.sent = 9, .agreed = 8, .differs = 1};
  summary.tally.pipelines["relax+FoldConstant"] = {.sent = 1, .agreed = 1};
  const std::string text = ClosingText(summary, findings, "my out");
  EXPECT_LT(std::ranges::count(text, '\n'), 20);
  EXPECT_THAT(text,
              HasSubstr("  export                   13       12        1 "));
  EXPECT_THAT(text,
              HasSubstr("  relax+FoldConstant        1        1        0 "));
  EXPECT_THAT(text,
              HasSubstr("Fewer than 10 programs went to relax+FoldConstant,"));
  EXPECT_THAT(text, HasSubstr("To list all 500: exportfuzz report 'my out'"));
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
