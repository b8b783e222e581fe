#include "src/store/summary.h"

#include <gtest/gtest.h>

namespace xf {
namespace {

TEST(TimelineTest, AYearStaysShortEvenAndUpToDate) {
  constexpr int64_t kYear = int64_t{365} * 24 * 3600;
  std::vector<Point> timeline;
  for (int64_t second = 0; second <= kYear; second += 50) {
    Extend(timeline,
           {.seconds = static_cast<double>(second), .programs = second});
    ASSERT_LE(timeline.size(), 300U);
  }
  EXPECT_EQ(timeline.front().programs, 0);
  EXPECT_EQ(timeline.back().programs, kYear);
  for (size_t i = 1; i < timeline.size(); ++i)
    EXPECT_LT(timeline[i].programs - timeline[i - 1].programs, kYear / 20);
}

TEST(SummaryTest, ReadsBackAllThatItWrites) {
  std::vector<Fault> findings = {{.id = "new"},
                                 {.id = "old"},
                                 {.id = "listed", .known = true},
                                 {.id = "gone"}};
  for (Fault& finding : findings) finding.pipeline = &Eager();
  const Summary summary{.tally = {.programs = 9},
                        .seeds = {1, ~uint64_t{0}},
                        .timeline = {{1.5, 2, 3, 4, 5, 6}},
                        .lines = 7,
                        .corpus = 8,
                        .earlier = {"old", "gone"},
                        .gone = {"gone"},
                        .versions = {{"torch", "2"}},
                        .device = Device::kSim,
                        .skipped = {{"onnx", "why"}},
                        .broken = "how",
                        .still_present = {"old"},
                        .fixed = {"gone"}};
  const Path file = Path(testing::TempDir()) / "summary.json";
  WriteFile(file, SummaryJson(summary, findings));
  const Summary read = ReadSummary(file);
  EXPECT_EQ(SummaryJson(read, findings), ReadFile(file));
  for (size_t i = 0; i < findings.size(); ++i)
    EXPECT_EQ(StandingOf(findings[i], read), static_cast<Standing>(i));
}

}  // namespace
}  // namespace xf
