#include "src/overhead/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "src/overhead/metrics.h"
#include "src/overhead/statistics.h"
#include "src/overhead/workloads.h"

namespace xf::overhead {
namespace {

// A benchmark that worked in both runs.
struct Pair {
  const std::string& name;
  const Reading& before;
  const Reading& after;

  // New over old; empty unless both are positive.
  std::optional<double> Ratio(const Metric& metric) const {
    const double from = before.Find(metric.name).value_or(0);
    const double to = after.Find(metric.name).value_or(0);
    return from > 0 && to > 0 ? std::optional(to / from) : std::nullopt;
  }
};

// Files each benchmark in `comparison`, and returns those left to judge.
std::vector<Pair> Match(const Readings& before, const Readings& after,
                        Comparison& comparison) {
  for (const auto& [name, reading] : before) {
    if (!after.contains(name)) comparison.only_before.push_back(name);
  }
  std::vector<Pair> pairs;
  for (const auto& [name, now] : after) {
    const auto found = before.find(name);
    if (found == before.end()) {
      comparison.only_after.push_back(name);
      continue;
    }
    const Reading& then = found->second;
    if (then.failed() && now.failed()) {
      comparison.still_failing.push_back(name);
    } else if (then.failed() || now.failed()) {
      comparison.compared.push_back(name);
      comparison.changes.push_back(
          {.benchmark = name,
           .trend = now.failed() ? Trend::kWorse : Trend::kBetter,
           .error = then.error + now.error});
    } else if (then.fingerprint != now.fingerprint) {
      comparison.redefined.push_back(name);
    } else {
      comparison.compared.push_back(name);
      pairs.push_back({name, then, now});
    }
  }
  return pairs;
}

void JudgeCounters(const Pair& pair, std::vector<Change>& changes) {
  for (const Metric& metric : kCounters) {
    const std::optional<double> from = pair.before.Find(metric.name);
    const std::optional<double> to = pair.after.Find(metric.name);
    if (!metric.margin || !from || !to) continue;
    if (metric.name == kMemory.name &&
        pair.before.Find(kReleased.name).has_value() !=
            pair.after.Find(kReleased.name).has_value())
      continue;
    const Trend trend = metric.margin->Exceeded(*from, *to)   ? Trend::kWorse
                        : metric.margin->Exceeded(*to, *from) ? Trend::kBetter
                                                              : Trend::kSteady;
    changes.push_back({pair.name, std::string(metric.name), trend, *from, *to});
  }
}

Change TimeChange(std::string name, const Slowdown& slowdown, double before,
                  double after) {
  const Trend trend = slowdown.SurelySlower()   ? Trend::kWorse
                      : slowdown.SurelyFaster() ? Trend::kBetter
                                                : Trend::kSteady;
  return {std::move(name), std::string(kCpuTime.name), trend, before, after};
}

// The machine's speed drifts within a run, and one yardstick is brief. So the
// code gets the benefit of its own yardstick or of the run's, whichever helps.
Slowdown SlowdownOf(const Pair& pair, double machine) {
  const Slowdown raw(pair.before.seconds, pair.after.seconds);
  const double beside = pair.Ratio(kYardstick).value_or(machine);
  return raw.Discounting(raw.ratio() > 1 ? std::max(beside, machine)
                                         : std::min(beside, machine));
}

void JudgeStage(const std::string& stage, const std::vector<Pair>& pairs,
                Comparison& comparison) {
  std::vector<Slowdown> slowdowns;
  StageSummary summary{.stage = stage, .benchmarks = pairs.size()};
  double before = 0;
  double after = 0;
  for (const Pair& pair : pairs) {
    JudgeCounters(pair, comparison.changes);
    slowdowns.push_back(SlowdownOf(pair, comparison.machine));
    comparison.changes.push_back(TimeChange(pair.name, slowdowns.back(),
                                            pair.before.Milliseconds(),
                                            pair.after.Milliseconds()));
    before += pair.before.Milliseconds();
    after += pair.after.Milliseconds();
    if (const std::optional<double> calls = pair.Ratio(kPythonCalls)) {
      summary.calls = (summary.calls == 0 ? 1 : summary.calls) *
                      std::pow(*calls, 1.0 / static_cast<double>(pairs.size()));
    }
  }
  const Slowdown pooled = Slowdown::Pooled(slowdowns);
  summary.time = pooled.ratio();
  comparison.stages.push_back(summary);
  if (pairs.size() > 1) {
    comparison.changes.push_back(
        TimeChange(PooledName(stage), pooled, before, after));
  }
}

}  // namespace

std::string Change::Size() const {
  if (metric.empty()) return trend == Trend::kWorse ? "fails" : "works";
  if (before == after) return "=";
  if (before <= 0) return fmt::format("{:+.3g}", after - before);
  const double ratio = after / before;
  return ratio >= 2 ? fmt::format("{:.1f}x", ratio)
                    : fmt::format("{:+.1f}%", (ratio - 1) * 100);
}

std::vector<Change> Comparison::Those(Trend trend) const {
  std::vector<Change> those = changes;
  std::erase_if(those, [&](const Change& each) { return each.trend != trend; });
  return those;
}

Comparison Compare(const Readings& before, const Readings& after) {
  Comparison comparison;
  std::map<std::string, std::vector<Pair>> by_stage;
  std::vector<double> yardsticks;
  for (const Pair& pair : Match(before, after, comparison)) {
    const std::optional<Case> parsed = Case::Parse(pair.name);
    by_stage[parsed ? parsed->stage : pair.name].push_back(pair);
    if (const auto ratio = pair.Ratio(kYardstick)) yardsticks.push_back(*ratio);
  }
  if (!yardsticks.empty()) comparison.machine = Median(yardsticks);
  for (const auto& [stage, pairs] : by_stage)
    JudgeStage(stage, pairs, comparison);
  return comparison;
}

}  // namespace xf::overhead
