#include "src/cli/target_flags.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <map>

#include "src/base/data.h"
#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/target/interpreter.h"

namespace xf {
namespace {

// Links are kept as they are: a virtual environment is found through its own.
Path FindProgram(const std::string& name, const std::string& flag) {
  std::vector<Path> places = {name};
  if (const char* path = std::getenv("PATH");
      path != nullptr && !Contains(name, "/")) {
    for (const std::string& folder : Split(path, ':'))
      places.push_back(Path(folder) / name);
  }
  for (const Path& place : places) {
    if (std::filesystem::is_regular_file(place) &&
        access(place.c_str(), X_OK) == 0) {
      return std::filesystem::absolute(place);
    }
  }
  throw InputError(flag + " " + name + ": no such program");
}

}  // namespace

void TargetFlags::DeclarePython(Command command) {
  command
      .Option("--python", python,
              "The interpreter whose PyTorch and TVM to test")
      .Takes("PATH")
      .NotEmpty();
}

void TargetFlags::DeclareDevice(Command command) {
  command.Option("--device", device, "cpu, sim or cuda").ShowsDefault();
}

void TargetFlags::DeclareBaseline(Command command) {
  command
      .Option(
          "--baseline", baseline,
          "The interpreter of the build to compare with, to tell regressions")
      .Takes("PYTHON")
      .NotEmpty();
}

Path TargetFlags::BaselinePython() const {
  return baseline ? FindProgram(*baseline, "--baseline") : Path();
}

void TargetFlags::DeclarePipelines(Command command, const std::string& help) {
  command.Option("--pipelines", pipelines, help).Takes("A,B");
}

void TargetFlags::Declare(Command command) {
  DeclarePython(command);
  DeclarePipelines(
      command,
      "Names, which doctor lists, FILE.py or relax+PASS, separated by commas");
  DeclareDevice(command);
  command.Option("--timeout", timeout, "When one stage counts as hung")
      .Takes("TIME");
  command
      .Option("--memory-limit", memory_limit_mb,
              "When a worker counts as out of memory; by default 4096, and "
              "more for .py modules")
      .Takes("MB")
      .Between(1, 1 << 30);
}

CheckerOptions TargetFlags::Resolve(Use defaults) const {
  const std::optional<Device> named = kDeviceName.Find(device);
  if (!named) {
    throw InputError("--device " + device + ": choose cpu, sim or cuda" +
                     Suggestion(device, kDeviceName.All()));
  }
  CheckerOptions options{.peer = BaselinePython(), .device = *named};
  if (!python.empty()) options.python = FindProgram(python, "--python");
  std::vector<std::string> names = Split(pipelines, ',');
  std::map<std::string, std::string> files;
  for (std::string& name : names) {
    if (!NeedsDeclaring(name)) continue;
    const Pipeline& given = DeclarePipeline(
        python.empty() ? DefaultPython() : options.python, name);
    if (const std::string& first =
            files.try_emplace(given.name, given.file).first->second;
        first != given.file)
      throw InputError(fmt::format(
          "{}: {} has the same name; rename one of them", name, first));
    name = given.name;
  }
  options.pipelines = PipelinesNamed(names);
  options.memory_limit_mb = memory_limit_mb.value_or(options.memory_limit_mb);
  options.named = !options.pipelines.empty();
  if (!options.named) options.pipelines = DefaultPipelines(defaults);
  if (!timeout.empty()) options.timeout = ParseDuration(timeout, "--timeout");
  return options;
}

bool IsPipelineFile(const std::string& name) {
  return Lower(name).ends_with(".py") || Contains(name, "/");
}

bool NeedsDeclaring(const std::string& name) {
  return IsPipelineFile(name) || Contains(name, "+");
}

Seconds ParseDuration(const std::string& text, const std::string& flag) {
  static const std::map<std::string_view, double> kUnits = {
      {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  const std::string lower = Lower(text);
  double total = 0;
  std::string_view rest = Trim(lower);
  while (!rest.empty()) {
    double amount = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), amount);
    if (error != std::errc() || !(amount >= 0)) break;
    const std::string_view after(end, rest.end());
    const std::string_view word =
        after.substr(0, after.find_first_of("0123456789"));
    // Only a number that stands alone goes without a unit: "1h30" is unclear.
    const auto unit =
        kUnits.find(after.empty() && total == 0 ? "s" : Trim(word));
    if (unit == kUnits.end()) break;
    total += amount * unit->second;
    rest = after.substr(word.size());
  }
  if (!rest.empty() || !(total > 0 && total < 1e9)) {
    throw InputError(flag + " " + text +
                     ": expected a time such as 90, 90s, 5m or 8h");
  }
  return Seconds(total);
}

}  // namespace xf
