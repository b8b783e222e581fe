#include "src/overhead/reporter.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <chrono>
#include <fstream>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/overhead/metrics.h"
#include "src/overhead/results.h"
#include "src/overhead/statistics.h"

namespace xf::overhead {
namespace {

using Run = benchmark::BenchmarkReporter::Run;

constexpr std::string_view kLine =
    "{:<36}{:>10}{:>9}{:>8}{:>6}{:>11}{:>8}{:>8}{:>11}{:>8}";

std::string Cell(const Run& run, const Metric& metric, int decimals = 0) {
  const auto found = run.counters.find(std::string(metric.name));
  if (found == run.counters.end()) return "";
  return fmt::format("{:.{}f}", found->second.value, decimals);
}

std::string Line(const std::vector<Run>& repetitions) {
  const Run& run = repetitions.front();
  if (run.skipped != 0) {
    return fmt::format("{:<36} failed: {}", run.benchmark_name(),
                       OneLine(run.skip_message, 160));
  }
  std::vector<double> times;
  for (const Run& each : repetitions)
    times.push_back(each.GetAdjustedCPUTime());
  const double time = Median(times);
  std::string traced = Cell(run, kTraced);
  if (!traced.empty()) traced += "/" + Cell(run, kEagerCalls);
  const std::string line = fmt::format(
      kLine, run.benchmark_name(),
      fmt::format("{:.{}f}", time, time < 1 ? 4 : 1), Cell(run, kToEager),
      Cell(run, kTimeToPlain, 2), Cell(run, kMemory), Cell(run, kPythonCalls),
      Cell(run, kNodes), Cell(run, kGuards), traced,
      Cell(run, kCallsGrowth, 2));
  return std::string(Trim(line));
}

std::string ProcessorName() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name"))
      return std::string(Trim(line.substr(line.find(':') + 1)));
  }
  return "unknown processor";
}

}  // namespace

bool Reporter::ReportContext(const Context& context) {
  fmt::println(kLine, "benchmark", "CPU ms", "/ eager", "/ plain", "MB",
               "calls", "nodes", "guards", "tf / eager", "growth");
  json_.SetOutputStream(&text_);
  return json_.ReportContext(context);
}

void Reporter::ReportRuns(const std::vector<Run>& runs) {
  // Readers work out aggregates from the repetitions.
  if (runs.empty() || runs.front().run_type == Run::RT_Aggregate) return;
  std::vector<Run> repetitions = runs;
  for (Run& run : repetitions) {
    // A manual time is the worker's CPU time. This process only waited.
    if (!run.run_name.time_type.empty())
      run.cpu_accumulated_time = run.real_accumulated_time;
    // A history goes by name, so that must not change with the repetitions.
    run.run_name = {.function_name = run.run_name.function_name};
  }
  json_.ReportRuns(repetitions);
  fmt::println("{}", Line(repetitions));
  std::fflush(stdout);
}

std::string Reporter::File(const Versions& versions,
                           const Profiles& profiles) const {
  Json json = Json::parse(text_.str());
  Json& context = json.at("context");
  context["date"] =
      fmt::format("{:%FT%T}+00:00", std::chrono::floor<std::chrono::seconds>(
                                        std::chrono::system_clock::now()));
  context["executable"] = "exportfuzz";
  context["format"] = kResultsFormat;
  context["machine"] =
      fmt::format("{}, {} cores", ProcessorName(), Dump(context["num_cpus"]));
  context["versions"] = versions;
  std::vector<std::string> rows;
  for (Json& row : json.at("benchmarks")) {
    // Google Benchmark writes 17 digits of everything, counts included.
    for (Json& value : row) {
      if (value.is_number_float()) value = Short(value);
    }
    rows.push_back(Dump(row));
  }
  return fmt::format("{{\"context\": {},\n\"benchmarks\": [\n{}\n],\n{}}}\n",
                     Dump(context, 2), Join(rows, ",\n"),
                     ProfileMembers(profiles));
}

}  // namespace xf::overhead
