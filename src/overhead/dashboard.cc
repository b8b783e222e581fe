#include "src/overhead/dashboard.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "src/base/json.h"
#include "src/overhead/causes.h"
#include "src/overhead/metrics.h"
#include "src/overhead/workloads.h"
#include "src/report/page.h"

namespace xf::overhead {
namespace {

constexpr const char* kActionFile = "github-action-benchmark.json";

std::string TorchOf(const Results& results) {
  const auto found = results.versions.find("torch");
  return found == results.versions.end() ? "" : found->second;
}

Json Describe(const Metric& metric) {
  return {
      {"name", metric.name}, {"title", metric.title}, {"unit", metric.unit}};
}

Json Describe(const std::vector<Change>& changes) {
  Json list = Json::array();
  for (const Change& each : changes) {
    list.push_back({{"benchmark", each.benchmark},
                    {"metric", each.metric},
                    {"before", each.before},
                    {"after", each.after},
                    {"size", each.Size()},
                    {"error", each.error}});
  }
  return list;
}

Json Describe(const std::vector<Cause>& causes) {
  Json list = Json::array();
  for (const auto& [functions, note, regressions] : causes) {
    Json grown = Json::array();
    for (const auto& [file, function, before, after] : functions) {
      grown.push_back({{"file", file},
                       {"function", function},
                       {"before", before.within},
                       {"after", after.within}});
    }
    list.push_back({{"functions", grown},
                    {"note", note},
                    {"regressions", Describe(regressions)}});
  }
  return list;
}

// Each benchmark is held against its own last reading, so that a filtered run
// in between hides nothing.
Json Runs(const std::vector<Results>& history) {
  Json runs = Json::array();
  Readings last;
  Profiles last_profiles;
  for (const Results& run : history) {
    const Comparison comparison = Compare(last, run.readings);
    Profiles profiles = ReadProfiles(run.file);
    const std::vector<Cause> causes =
        GroupByCause(comparison.Those(Trend::kWorse), last_profiles, profiles);
    for (const auto& [name, reading] : run.readings) last_profiles.erase(name);
    last_profiles.merge(profiles);
    Json failures = Json::object();
    for (const auto& [name, reading] : run.readings) {
      last[name] = reading;
      if (reading.failed()) failures[name] = reading.error;
    }
    runs.push_back({{"file", run.file.filename().string()},
                    {"date", run.date},
                    {"machine", run.machine},
                    {"versions", run.versions},
                    {"benchmarks", run.readings.size()},
                    {"failures", failures},
                    {"causes", Describe(causes)},
                    {"improvements", comparison.Those(Trend::kBetter).size()}});
  }
  return runs;
}

// By benchmark, then metric, then run; null where there is no value. Columns
// keep a year of nights small.
Json Series(const std::vector<Results>& history) {
  std::map<std::string, std::map<std::string, Json>> series;
  for (size_t i = 0; i < history.size(); ++i) {
    for (const auto& [name, reading] : history[i].readings) {
      auto& columns = series[name];
      if (reading.failed()) continue;
      columns[std::string(kCpuTime.name)][i] = Short(reading.Milliseconds());
      for (const auto& [metric, value] : reading.counters)
        columns[metric][i] = Short(value);
    }
  }
  return series;
}

// The action's `customSmallerIsBetter` list. It has no test for noise, so it is
// given only the counters that `bench compare` judges by a margin, and times.
Json ForAction(const Results& run) {
  Json list = Json::array();
  const std::string extra = MainVersions(run.versions) + "; " + run.machine;
  for (const auto& [name, reading] : run.readings) {
    if (reading.failed()) continue;
    const auto add = [&](const Metric& metric, double value) {
      list.push_back({{"name", fmt::format("{} {}", name, metric.name)},
                      {"unit", metric.unit},
                      {"value", Short(value)},
                      {"extra", extra}});
    };
    add(kCpuTime, reading.Milliseconds());
    for (const Metric& metric : kCounters) {
      const std::optional<double> value = reading.Find(metric.name);
      if (value && metric.margin) add(metric, *value);
    }
  }
  return list;
}

}  // namespace

std::vector<Results> ReadHistory(const Path& folder, Order order) {
  if (!std::filesystem::is_directory(folder))
    throw InputError(folder.string() + ": no such folder");
  std::vector<Results> history;
  for (const Path& file : ListFolder(folder)) {
    if (file.extension() == ".json" && file.filename() != kActionFile)
      history.push_back(ReadResults(file));
  }
  if (history.empty()) {
    throw InputError(folder.string() +
                     ": it has no .json file; `bench --out FILE` writes one");
  }
  std::ranges::stable_sort(history, {}, &Results::date);
  if (order == Order::kTorchVersion) {
    std::ranges::stable_sort(history, [](const Results& a, const Results& b) {
      return strverscmp(TorchOf(a).c_str(), TorchOf(b).c_str()) < 0;
    });
  }
  return history;
}

Path WriteDashboard(const std::vector<Results>& history, const Path& folder) {
  Json metrics = Json::array({Describe(kCpuTime)});
  for (const Metric& metric : kCounters) metrics.push_back(Describe(metric));
  const Path page = folder / "index.html";
  WritePage(
      page,
      {.title = "Tracing overhead",
       .files = {"src/overhead/web/dashboard.css", "src/overhead/web/charts.js",
                 "src/overhead/web/dashboard.js"}},
      {{"metrics", metrics},
       {"workloads", WorkloadNames()},
       {"stages", StageNames()},
       {"runs", Runs(history)},
       {"series", Series(history)}});
  WriteFile(folder / kActionFile, Dump(ForAction(history.back()), 1) + "\n");
  return page;
}

}  // namespace xf::overhead
