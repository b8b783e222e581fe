#include "src/overhead/suite.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <regex>

#include "src/base/errors.h"
#include "src/eval/evaluate.h"
#include "src/overhead/harness.h"
#include "src/overhead/meter.h"
#include "src/overhead/reporter.h"

namespace xf::overhead {
namespace {

constexpr int kHarnessIterations = 600;
constexpr int kHarnessRepetitions = 5;

// Minutes of measuring must not end in a file that cannot be written.
void RequireWritable(const Path& out) {
  const Path folder = std::filesystem::absolute(out).parent_path();
  std::error_code error;
  if (std::filesystem::is_directory(out, error) || !out.has_filename())
    throw InputError(out.string() + ": this is a folder, and --out is a file");
  std::filesystem::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("{}: {}", out.string(),
                                 error ? error.message() : strerror(errno)));
  }
}

// The worker makes all the repetitions at once. Each call hands over the next.
void Register(const Case& each, Meter& meter) {
  const auto run = [each, &meter,
                    next = size_t{0}](benchmark::State& state) mutable {
    const Reading reading = meter.Read(each);
    if (reading.failed()) return state.SkipWithError(reading.error);
    for (auto _ : state) state.SetIterationTime(reading.seconds.at(next++));
    state.SetLabel(reading.fingerprint);
    for (const auto& [name, value] : reading.counters)
      state.counters[name] = value;
  };
  benchmark::RegisterBenchmark(each.Name(), run)
      ->UseManualTime()
      ->Iterations(1)
      ->Repetitions(RepetitionsFor(each.variant))
      ->Unit(benchmark::kMillisecond);
}

}  // namespace

std::vector<std::string> Selection::Names() const try {
  std::vector<std::string> names;
  for (const Case& each : AllCases(full)) names.push_back(each.Name());
  for (const HarnessBenchmark& each : HarnessBenchmarks())
    names.push_back(each.name);
  const bool negated = filter.starts_with('-');
  const std::regex pattern(filter.substr(negated ? 1 : 0));
  std::erase_if(names, [&](const std::string& name) {
    return std::regex_search(name, pattern) == negated;
  });
  if (names.empty()) {
    throw InputError("--filter " + filter +
                     ": no benchmark matches; --list prints their names");
  }
  return names;
} catch (const std::regex_error& error) {
  throw InputError("--filter " + filter +
                   ": not a regular expression: " + error.what());
}

void RunSuite(const Selection& selection, const WorkerOptions& worker,
              const Path& out) {
  const std::vector<std::string> names = selection.Names();
  const auto chosen = [&](const std::string& name) {
    return std::ranges::count(names, name) != 0;
  };
  RequireWritable(out);

  std::vector<Case> cases = AllCases(selection.full);
  std::erase_if(cases, [&](const Case& each) { return !chosen(each.Name()); });
  // The worker comes first: LibTorch may start threads, and then forking is
  // over.
  std::optional<Meter> meter;
  if (!cases.empty()) meter.emplace(worker, cases);
  for (const Case& each : cases) Register(each, *meter);
  for (const HarnessBenchmark& each : HarnessBenchmarks()) {
    if (!chosen(each.name)) continue;
    benchmark::RegisterBenchmark(each.name, each.run)
        ->Iterations(kHarnessIterations)
        ->Repetitions(kHarnessRepetitions)
        ->Unit(benchmark::kMillisecond);
  }

  Reporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "all");
  benchmark::ClearRegisteredBenchmarks();
  Versions versions = meter ? meter->versions() : Versions();
  versions["libtorch"] = LibTorchVersion();
  WriteFile(out,
            reporter.File(versions, meter ? meter->profiles() : Profiles()));
}

}  // namespace xf::overhead
