#include "src/overhead/results.h"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/overhead/metrics.h"
#include "src/overhead/statistics.h"

namespace xf::overhead {
namespace {

double SecondsIn(const Json& row) {
  static const std::map<std::string, double> kUnits = {
      {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}};
  const auto unit = kUnits.find(TextAt(row, "time_unit"));
  if (unit == kUnits.end()) throw std::invalid_argument("unknown time_unit");
  const double time = row.at("cpu_time");
  if (time <= 0) throw std::invalid_argument("its cpu_time is not positive");
  return time * unit->second;
}

void AddRepetition(const Json& row, Reading& reading) {
  if (row.value("error_occurred", false)) {
    const std::string message = TextAt(row, "error_message");
    reading = {.error = message.empty() ? "it failed" : message};
  }
  if (reading.failed()) return;
  reading.fingerprint = TextAt(row, "label");
  reading.seconds.push_back(SecondsIn(row));
  for (const Metric& metric : kCounters) {
    if (const auto found = row.find(metric.name); found != row.end())
      reading.Set(metric.name, found->get<double>());
  }
}

Results Parse(const Json& json) {
  if (!json.contains("context") || !json["context"].contains("format"))
    throw std::invalid_argument("not a file that `exportfuzz bench` wrote");
  const Json& context = json["context"];
  if (context["format"] != kResultsFormat) {
    throw std::invalid_argument(
        fmt::format("this is format {}, and this release reads format {}",
                    OneLine(Dump(context["format"]), 20), kResultsFormat));
  }
  Results results{.date = context.at("date"),
                  .machine = context.at("machine"),
                  .versions = context.at("versions").get<Versions>()};
  for (const Json& row : json.at("benchmarks")) {
    if (TextAt(row, "run_type") == "aggregate") continue;
    const std::string name = row.at("name");
    try {
      AddRepetition(row, results.readings[name]);
    } catch (const std::exception& error) {
      throw std::invalid_argument(OneLine(name, 80) + ": " + error.what());
    }
  }
  if (results.readings.empty())
    throw std::invalid_argument("it holds no benchmark");
  return results;
}

}  // namespace

std::optional<double> Reading::Find(std::string_view counter) const {
  const auto found = counters.find(counter);
  return found == counters.end() ? std::nullopt : std::optional(found->second);
}

void Reading::Set(std::string_view counter, double value) {
  counters[std::string(counter)] = value;
}

double Reading::Milliseconds() const { return Median(seconds) * 1e3; }

std::string Fingerprint(std::string_view workload) {
  return fmt::format("{:08x}", static_cast<uint32_t>(StableHash(workload)));
}

Results ReadResults(const Path& file) {
  const std::string text = ReadFile(file);
  try {
    Results results = Parse(Json::parse(text));
    results.file = file;
    return results;
  } catch (const std::exception& error) {
    throw InputError(file.string() + ": " + error.what());
  }
}

Json Short(double value) {
  if (value == std::round(value) && std::abs(value) < 1e15)
    return std::llround(value);
  return std::strtod(fmt::format("{:.4g}", value).c_str(), nullptr);
}

std::string MainVersions(const Versions& versions) {
  std::vector<std::string> parts;
  for (const char* package : {"torch", "tvm", "python", "device"}) {
    if (const auto found = versions.find(package); found != versions.end())
      parts.push_back(found->first + " " + OneLine(found->second, 60));
  }
  return Join(parts, ", ");
}

}  // namespace xf::overhead
