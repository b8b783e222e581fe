
#include <fmt/format.h>

#include <algorithm>

#include "src/base/data.h"
#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/campaign/campaign.h"
#include "src/cli/commands.h"
#include "src/cli/conclude.h"
#include "src/cli/search_flags.h"
#include "src/cluster/cluster.h"

namespace xf {
namespace {

struct RunArguments {
  TargetFlags target;
  std::string time;
  std::optional<int64_t> programs;
  std::string out = kDefaultFolder;
  std::optional<uint64_t> seed;
  SearchFlags search;
  std::vector<std::string> focus;
  bool no_sweep = false;
  std::string fail_on;
  bool no_known = false;
  std::vector<std::string> known;
  bool plain = false;
  std::string without;
  std::string ray;
  std::string ray_python;
  std::string round = "5m";
};

ClusterOptions ClusterOf(const RunArguments& arguments) {
  const TargetFlags& target = arguments.target;
  ClusterOptions cluster{.address = arguments.ray,
                         .python = arguments.ray_python.empty()
                                       ? DefaultPython()
                                       : Path(arguments.ray_python),
                         .round = ParseDuration(arguments.round, "--round"),
                         .flags = {"--device=" + target.device}};
  if (target.memory_limit_mb)
    cluster.flags.push_back("--memory-limit=" +
                            std::to_string(*target.memory_limit_mb));
  if (arguments.search.jobs > 0) cluster.shards = arguments.search.jobs;
  for (const std::string& focus : arguments.focus)
    cluster.flags.push_back("--focus=" + focus);
  std::vector<std::string> pipelines = Split(target.pipelines, ',');
  for (std::string& name : pipelines) {
    if (!IsPipelineFile(name)) continue;
    ReadFile(name);  // It throws if the file cannot be sent.
    const std::string there = fmt::format("pipeline{}/{}", cluster.files.size(),
                                          Path(name).filename().string());
    cluster.files[there] = std::exchange(name, there);
  }
  // A shard runs in a folder of its own.
  const auto located = [](const std::string& python) {
    return Contains(python, "/") ? std::filesystem::absolute(python).string()
                                 : python;
  };
  for (const auto& [flag, value] :
       {std::pair{"--python=", located(target.python)},
        {"--baseline=", located(target.baseline.value_or(""))},
        {"--pipelines=", Join(pipelines, ",")},
        {"--fail-on=", arguments.fail_on},
        {"--ops=", arguments.search.ops},
        {"--without=", arguments.without},
        {"--timeout=", target.timeout}}) {
    if (!value.empty()) cluster.flags.push_back(flag + value);
  }
  for (const auto& [flag, on] : {std::pair{"--no-known", arguments.no_known},
                                 {"--no-sweep", arguments.no_sweep},
                                 {"--plain", arguments.plain}}) {
    if (on) cluster.flags.emplace_back(flag);
  }
  return cluster;
}

std::set<Mechanism> Without(const RunArguments& arguments) {
  using enum Mechanism;
  std::set<Mechanism> without;
  if (arguments.plain) without = {kSweep, kAim, kPacks, kScreening};
  if (arguments.no_sweep) without.insert(kSweep);
  for (const std::string& name : Split(arguments.without, ',')) {
    const std::optional<Mechanism> mechanism = kMechanismName.Find(name);
    if (!mechanism)
      throw InputError(fmt::format("--without {}: expected one of {}", name,
                                   Join(kMechanismName.All(), ", ")));
    without.insert(*mechanism);
  }
  return without;
}

int RunCommand(const RunArguments& arguments) {
  TargetFlags target = arguments.target;
  const Question usual =
      target.baseline ? Question::kRegression : Question::kNew;
  const std::optional<Question> gate =
      arguments.fail_on.empty() && target.baseline ? usual
                                                   : GateOf(arguments.fail_on);
  if (gate == Question::kRegression && !target.baseline)
    throw InputError("--fail-on regression needs --baseline PYTHON");
  // Only the nodes need the interpreters, and what a pipeline imports.
  if (!arguments.ray.empty()) {
    target.python.clear();
    target.baseline.reset();
    std::vector<std::string> names = Split(target.pipelines, ',');
    std::erase_if(names, NeedsDeclaring);
    target.pipelines = Join(names, ",");
  }
  CampaignOptions options{.checker = target.Resolve(Use::kCampaigns),
                          .baseline = target.BaselinePython(),
                          .question = gate.value_or(usual),
                          .is_gate = gate.has_value(),
                          .folder = arguments.out,
                          .programs = arguments.programs,
                          .seed = arguments.seed,
                          .without = Without(arguments),
                          .shard = arguments.search.OwnShard(),
                          .ops = arguments.search.Ops(),
                          .focus = arguments.focus};
  if (!arguments.no_known) options.known = KnownFolders(arguments.known);
  if (!arguments.time.empty() || !arguments.programs) {
    options.time = ParseDuration(
        arguments.time.empty() ? "60s" : arguments.time, "--time");
  }
  if (!arguments.ray.empty()) {
    return Conclude(RunOnCluster(options, ClusterOf(arguments)), options.folder,
                    options.is_gate);
  }
  options.jobs =
      arguments.search.Jobs(options.checker, target.baseline ? 2 : 1);
  return Conclude(RunCampaign(options), options.folder, options.is_gate);
}

}  // namespace

void AddRun(Command root) {
  const Command command = root.Add("run", "Run a campaign");
  RunArguments& run = command.Runs(RunCommand);
  command
      .Option("--time", run.time,
              "90, 90s, 5m or 8h; 60s unless --programs is given")
      .Takes("TIME");
  command.Option("--programs", run.programs, "Stop after this many programs")
      .Between(1, int64_t{1} << 60);
  command
      .Option("--out", run.out,
              "The campaign's folder; resumed if it holds one")
      .Takes("DIR")
      .ShowsDefault();
  command.Option("--seed", run.seed,
                 "With --programs and --jobs 1, repeats a campaign");
  run.search.Declare(command, "Spend most of the time around these ops");
  command
      .Option(
          "--focus", run.focus,
          "Spend most of the time on this source file or function of a target")
      .Takes("PATH[:FUNCTION]")
      .OneValueEachTime();
  command.Switch("--no-sweep", run.no_sweep,
                 "Run only random programs, and no cases of the sweep");
  DeclareFailOn(command, run.fail_on,
                "regression with --baseline, and otherwise never");
  const Flag no_known =
      command.Switch("--no-known", run.no_known, "Ignore the known faults");
  command.Option("--known", run.known, "Another folder of known faults")
      .Takes("DIR")
      .Excludes(no_known);
  command.Switch("--plain", run.plain,
                 "One program and one pipeline at a time, for comparison");
  command
      .Option("--without", run.without,
              "Switch these off, to measure them: " +
                  Join(kMechanismName.All(), ", "))
      .Takes("A,B");
  run.target.Declare(command);
  run.target.DeclareBaseline(command);
  const Flag ray =
      command
          .Option("--ray", run.ray,
                  "Run on this Ray cluster: auto, HOST:PORT or ray://HOST:PORT")
          .Takes("ADDRESS");
  command
      .Option("--round", run.round, "How long a shard runs before it is merged")
      .Takes("TIME")
      .ShowsDefault()
      .Needs(ray);
  command
      .Option("--ray-python", run.ray_python,
              "An interpreter with the cluster's versions of Python and Ray")
      .Takes("PATH")
      .NotEmpty()
      .Needs(ray);
}

}  // namespace xf
