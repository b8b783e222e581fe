#include "src/cli/target_flags.h"

#include <charconv>
#include <cstdlib>
#include <map>

#include "src/base/errors.h"
#include "src/base/text.h"

namespace xf {
namespace {

// Links are kept as they are: a virtual environment is found through its own.
Path FindProgram(const std::string& name) {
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
  throw InputError("--python " + name + ": no such program");
}

}  // namespace

void TargetFlags::DeclarePython(Command command) {
  command
      .Option("--python", python,
              "The interpreter whose PyTorch and TVM to test")
      .Takes("PATH");
}

void TargetFlags::Declare(Command command) {
  DeclarePython(command);
  command
      .Option("--pipelines", pipelines,
              "Pipelines, separated by commas; doctor lists them")
      .Takes("A,B");
  command.Option("--device", device, "cpu, sim or cuda").ShowsDefault();
  command.Option("--timeout", timeout, "When one stage counts as hung")
      .Takes("TIME");
  command
      .Option("--memory-limit", memory_limit_mb,
              "When a worker counts as out of memory")
      .Takes("MB")
      .Between(1, 1 << 30)
      .ShowsDefault();
}

CheckerOptions TargetFlags::Resolve(Use defaults) const {
  const std::optional<Device> named = kDeviceName.Find(device);
  if (!named)
    throw InputError("--device " + device + ": choose cpu, sim or cuda");
  CheckerOptions options{.device = *named,
                         .pipelines = PipelinesNamed(Split(pipelines, ',')),
                         .memory_limit_mb = memory_limit_mb};
  if (options.pipelines.empty()) options.pipelines = DefaultPipelines(defaults);
  if (!python.empty()) options.python = FindProgram(python);
  if (!timeout.empty()) options.timeout = ParseDuration(timeout, "--timeout");
  return options;
}

Seconds ParseDuration(const std::string& text, const std::string& flag) {
  static const std::map<std::string_view, double> kUnits = {
      {"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}};
  double amount = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, amount);
  const auto unit = kUnits.find(Trim({rest, end}));
  if (error != std::errc() || unit == kUnits.end() ||
      !(amount > 0 && amount < 1e9)) {
    throw InputError(flag + " " + text +
                     ": expected a time such as 90, 90s, 5m or 8h");
  }
  return Seconds(amount * unit->second);
}

}  // namespace xf
