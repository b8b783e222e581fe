#include "src/overhead/meter.h"

#include <fmt/format.h>

#include <csignal>

#include "src/base/text.h"
#include "src/overhead/metrics.h"
#include "src/overhead/statistics.h"
#include "src/target/connection.h"

namespace xf::overhead {
namespace {

// For one stage. The limit is on CPU time, so that a busy machine fails
// nothing; the timeout only ends a stage that is stuck without using any.
constexpr int kCpuLimitSeconds = 300;
constexpr Seconds kTimeout{1800};

Case OnPlainTensors(Case other) {
  other.variant.form = kPlain;
  return other;
}

Reading ReadMeasured(const Json& message) {
  Reading reading{.seconds = message.at("seconds").get<std::vector<double>>(),
                  .counters = message.at("counters").get<Counters>()};
  reading.Set(kYardstick.name, message.at("yardstick").get<double>() * 1e3);
  return reading;
}

std::string ReadError(const Json& message) {
  if (message.contains("error")) {
    const Json& error = message["error"];
    return TextAt(error, "type") + ": " +
           OneLine(TextAt(error, "message"), 300);
  }
  const int signal = message.at("signal");
  if (signal == SIGXCPU)
    return fmt::format("it used over {} s of CPU time", kCpuLimitSeconds);
  return "the process ended with " +
         (signal != 0 ? SignalName(signal)
                      : "exit code " + Dump(message.at("exit")));
}

}  // namespace

// Larger variants cost too much to run twice, and last long enough to be
// steady.
int RepetitionsFor(const Variant& variant) {
  return variant.size == kSizes.front() ? 3 : 1;
}

Meter::Meter(const WorkerOptions& worker, const std::vector<Case>& cases)
    : connection_(std::make_unique<Connection>(worker)),
      device_(worker.device),
      versions_(connection_->target().versions) {
  RequireDevice(connection_->target(), device_);
  if (device_ != Device::kCpu) versions_["device"] = kDeviceName(device_);
  for (const Case& each : cases) {
    stages_[each.variant].insert(each.stage);
    stages_[OnPlainTensors(each).variant].insert(each.stage);
  }
}

Meter::~Meter() = default;

void Meter::Measure(const Variant& variant) {
  std::map<std::string, Reading>& readings = measured_[variant];
  const int repetitions = RepetitionsFor(variant);
  std::set<std::string> smallest = stages_.at(variant);
  for (const auto& [other, stages] : stages_) {
    if (other.workload == variant.workload && other.form == variant.form &&
        other.size < variant.size) {
      for (const std::string& stage : stages) smallest.erase(stage);
    }
  }
  const std::optional<Failure> death = connection_->Exchange(
      {{"command", "measure"},
       {"source", variant.Source(device_)},
       {"warm_up", WarmUpSources(device_)},
       {"stages", stages_.at(variant)},
       {"count", smallest},
       {"repeats", repetitions == 1 ? 0 : repetitions},
       {"cpu_limit", kCpuLimitSeconds}},
      kTimeout, [&](const std::string& event, const Json& message) {
        const std::string stage = TextAt(message, "stage");
        if (event == "measured") readings[stage] = ReadMeasured(message);
        if (event == "counted") {
          Profile& profile = profiles_[Case{variant, stage}.Name()];
          for (const auto& [name, count] : message.at("functions").items())
            profile[name] = {count.at(0), count.at(1)};
        }
        if (event == "versions") {
          for (const char* key : {"torch_commit", "tvm"}) {
            if (!TextAt(message, key).empty()) versions_[key] = message[key];
          }
        }
        if (event != "failed") return;
        const std::string error = ReadError(message);
        readings[stage] = {.error = error};
        for (const Json& later : message.at("needed_by")) {
          readings.try_emplace(later,
                               Reading{.error = stage + " failed: " + error});
        }
      });
  for (const std::string& stage : stages_.at(variant)) {
    if (readings.contains(stage)) continue;
    if (!death) throw HarnessError("the worker left a stage unanswered");
    readings[stage] = {.error = death->stage + " failed: " + death->message};
  }
}

const Reading* Meter::Working(const Case& wanted) {
  if (!stages_.contains(wanted.variant)) return nullptr;
  if (!measured_.contains(wanted.variant)) Measure(wanted.variant);
  const auto& readings = measured_.at(wanted.variant);
  const auto found = readings.find(wanted.stage);
  return found == readings.end() || found->second.failed() ? nullptr
                                                           : &found->second;
}

void Meter::AddRatiosToPlain(const Case& wanted, Reading& reading) {
  const Reading* plain = Working(OnPlainTensors(wanted));
  if (plain == nullptr) return;
  reading.Set(kTimeToPlain.name,
              reading.Milliseconds() / plain->Milliseconds());
  reading.Set(kCallsToPlain.name, reading.Find(kPythonCalls.name).value() /
                                      plain->Find(kPythonCalls.name).value());
}

void Meter::AddGrowth(const Case& wanted, Reading& reading) {
  std::array<double, kSizes.size()> times{};
  std::array<double, kSizes.size()> calls{};
  for (size_t i = 0; i < kSizes.size(); ++i) {
    Case point = wanted;
    point.variant.size = kSizes.at(i);
    const Reading* at = Working(point);
    if (at == nullptr) return;
    times.at(i) = at->Milliseconds();
    calls.at(i) = at->Find(kPythonCalls.name).value();
  }
  if (const auto growth = GrowthExponent(times))
    reading.Set(kTimeGrowth.name, *growth);
  if (const auto growth = GrowthExponent(calls))
    reading.Set(kCallsGrowth.name, *growth);
}

Reading Meter::Read(const Case& wanted) {
  const Reading* eager = Working({wanted.variant, "eager"});
  Reading reading = measured_.at(wanted.variant).at(wanted.stage);
  if (reading.failed()) return reading;
  reading.fingerprint = Fingerprint(wanted.variant.Source(device_));
  if (eager != nullptr) {
    reading.Set(kToEager.name, reading.Milliseconds() / eager->Milliseconds());
    if (const auto calls = eager->Find(kCalled.name))
      reading.Set(kEagerCalls.name, *calls);
  }
  if (wanted.variant.form != kPlain) AddRatiosToPlain(wanted, reading);
  if (wanted.variant.size == kSizes.back()) AddGrowth(wanted, reading);
  return reading;
}

}  // namespace xf::overhead
