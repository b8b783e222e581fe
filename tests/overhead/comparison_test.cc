#include "src/overhead/comparison.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "src/overhead/workloads.h"

namespace xf::overhead {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kName = "creation/plain/export/10";

Reading Taking(double seconds, double yardstick = 1) {
  return {.seconds = {seconds, seconds, seconds},
          .counters = {{"yardstick_ms", yardstick}}};
}

std::vector<std::string> Worse(const Readings& before, const Readings& after) {
  std::vector<std::string> found;
  for (const Change& each : Compare(before, after).Those(Trend::kWorse))
    found.push_back(each.benchmark + " " + each.metric);
  return found;
}

bool Alarms(const char* counter, double from, double to) {
  Reading before = Taking(1);
  Reading after = Taking(1);
  before.Set(counter, from);
  after.Set(counter, to);
  return !Worse({{kName, before}}, {{kName, after}}).empty();
}

// Every workload on one stage.
Readings Stage(const Reading& reading) {
  Readings readings;
  for (const std::string& workload : WorkloadNames())
    readings[workload + "/plain/export/10"] = reading;
  return readings;
}

TEST(Compare, AllowsNoMoreFramesNodesOrGuards) {
  for (const char* counter : {"torch_function_traced", "torch_function_called",
                              "graph_nodes", "guards"}) {
    EXPECT_TRUE(Alarms(counter, 0, 1)) << counter;
    EXPECT_TRUE(Alarms(counter, 1000, 1001)) << counter;
    EXPECT_FALSE(Alarms(counter, 1000, 1000)) << counter;
    EXPECT_FALSE(Alarms(counter, 1000, 10)) << counter;
  }
}

TEST(Compare, DoesNotHoldMemoryAgainstAReadingThatReusedFreePages) {
  Reading reused = Taking(1);
  reused.Set("peak_memory_mb", 2);
  Reading whole = Taking(1);
  whole.Set("peak_memory_mb", 20);
  whole.Set("released_memory_mb", 30);
  EXPECT_THAT(Worse({{kName, reused}}, {{kName, whole}}), IsEmpty());
  reused.Set("released_memory_mb", 0);
  EXPECT_EQ(Worse({{kName, reused}}, {{kName, whole}}).size(), 1);
}

TEST(Compare, HoldsOtherCountersToTheirMargins) {
  EXPECT_FALSE(Alarms("python_calls", 10'000, 10'190));
  EXPECT_TRUE(Alarms("python_calls", 10'000, 10'210));
  EXPECT_FALSE(Alarms("peak_memory_mb", 1, 10));
  EXPECT_FALSE(Alarms("peak_memory_mb", 400, 450));
  EXPECT_TRUE(Alarms("peak_memory_mb", 40, 80));
  EXPECT_FALSE(Alarms("calls_growth", 1, 1.05));
  EXPECT_TRUE(Alarms("calls_growth", 1, 1.2));
  EXPECT_FALSE(Alarms("time_to_eager", 100, 900));
}

TEST(Compare, TellsSlowerCodeFromASlowerMachine) {
  EXPECT_THAT(Worse({{kName, Taking(1)}}, {{kName, Taking(3)}}),
              ElementsAre("creation/plain/export/10 cpu_time"));
  EXPECT_THAT(Worse(Stage(Taking(1)), Stage(Taking(3, 3))), IsEmpty());
  EXPECT_THAT(Worse(Stage(Taking(1)), Stage(Taking(1, 0.2))), IsEmpty());

  Readings briefly_busy = Stage(Taking(1));
  briefly_busy[kName] = Taking(3, 3);
  EXPECT_THAT(Worse(Stage(Taking(1)), briefly_busy), IsEmpty());
}

TEST(Compare, SeesASmallerSlowdownOfAWholeStage) {
  EXPECT_THAT(Worse(Stage(Taking(1)), Stage(Taking(1.8))),
              ElementsAre("*/*/export/* cpu_time"));
}

TEST(Compare, CountsOnlyANewFailure) {
  const Readings working = {{kName, Taking(1)}};
  const Readings failing = {{kName, {.error = "no"}}};
  EXPECT_EQ(Worse(working, failing).size(), 1);
  EXPECT_THAT(Worse(failing, failing), IsEmpty());
  EXPECT_EQ(Compare(failing, working).Those(Trend::kBetter).size(), 1);
}

TEST(Compare, LeavesOutAWorkloadThatWasRewritten) {
  Reading rewritten = Taking(9);
  rewritten.fingerprint = "other";
  const Comparison found = Compare({{kName, Taking(1)}}, {{kName, rewritten}});
  EXPECT_THAT(found.redefined, ElementsAre(kName));
  EXPECT_THAT(found.changes, IsEmpty());
}

TEST(Workloads, HaveNamesThatReadBack) {
  for (const Case& each : AllCases(true))
    EXPECT_EQ(Case::Parse(each.Name()).value().variant, each.variant);
  EXPECT_FALSE(Case::Parse("harness/compare"));
  EXPECT_FALSE(Case::Parse("*/*/export/*"));
}

// An edit would cut users' histories in two. Add a workload instead.
TEST(Workloads, AreThoseOfTheStoredHistory) {
  const Readings stored =
      ReadResults("bench/history/torch-2.14.1.json").readings;
  size_t checked = 0;
  for (const auto& [name, reading] : stored) {
    const std::optional<Case> parsed = Case::Parse(name);
    if (!parsed || reading.failed()) continue;
    EXPECT_EQ(Fingerprint(parsed->variant.Source()), reading.fingerprint)
        << name;
    ++checked;
  }
  EXPECT_GT(checked, 100);
}

}  // namespace
}  // namespace xf::overhead
