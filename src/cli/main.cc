// The command line: flags in, exit code out.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <functional>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/cli/commands.h"

namespace xf {
namespace {

void AddPython(CLI::App& command, TargetFlags& flags) {
  command
      .add_option("--python", flags.python,
                  "The interpreter whose PyTorch and TVM to test")
      ->type_name("PATH");
}

void AddTarget(CLI::App& command, TargetFlags& flags) {
  AddPython(command, flags);
  command
      .add_option("--pipelines", flags.pipelines,
                  "Pipelines, separated by commas; doctor lists them")
      ->type_name("A,B");
  command.add_option("--device", flags.device, "cpu, sim or cuda")
      ->capture_default_str();
  command
      .add_option("--timeout", flags.timeout, "When one stage counts as hung")
      ->type_name("TIME");
  command
      .add_option("--memory-limit", flags.memory_limit_mb,
                  "When a worker counts as out of memory")
      ->type_name("MB")
      ->check(CLI::Range(1, 1 << 30).description(""))
      ->capture_default_str();
}

void AddRun(CLI::App& command, RunArguments& run) {
  command
      .add_option("--time", run.time,
                  "90, 90s, 5m or 8h; 60s unless --programs is given")
      ->type_name("TIME");
  command
      .add_option("--programs", run.programs, "Stop after this many programs")
      ->check(CLI::Range(int64_t{1}, int64_t{1} << 60).description(""));
  command
      .add_option("--out", run.out,
                  "The campaign's folder; resumed if it holds one")
      ->type_name("DIR")
      ->capture_default_str();
  command.add_option("--seed", run.seed,
                     "With --programs and --jobs 1, repeats a campaign");
  command
      .add_option("--jobs", run.jobs, "Workers; by default one for each core")
      ->check(CLI::Range(1, 1024).description(""));
  command
      .add_option("--fail-on", run.fail_on,
                  "Exit with 1 on a fault that is not known")
      ->check(CLI::IsMember({"new"}));
  CLI::Option* no_known =
      command.add_flag("--no-known", run.no_known, "Ignore the known faults");
  command.add_option("--known", run.known, "Another folder of known faults")
      ->type_name("DIR")
      ->excludes(no_known);
  AddTarget(command, run.target);
}

int Main(int argc, char** argv) {
  CLI::App app(
      "Finds the programs that torch.export and TVM's Relax importer get "
      "wrong.",
      "exportfuzz");
  app.require_subcommand(1);
  std::function<int()> action;
  const auto add = [&](CLI::App& parent, const char* name, const char* help,
                       std::function<int()> run) -> CLI::App& {
    return *parent.add_subcommand(name, help)
                ->callback([&action, run = std::move(run)] { action = run; });
  };

  RunArguments run;
  AddRun(add(app, "run", "Run a campaign", [&] { return RunCommand(run); }),
         run);

  CheckArguments check;
  CLI::App& check_app = add(app, "check", "Check .xf programs and .py modules",
                            [&] { return CheckCommand(check); });
  check_app
      .add_option("FILE", check.files,
                  "Files or folders. A .py file is executed")
      ->required();
  check_app.add_flag("--json", check.json,
                     "Print a line of JSON for each file");
  AddTarget(check_app, check.target);

  ReduceArguments reduce;
  CLI::App& reduce_app =
      add(app, "reduce", "Turn a differing program into a finding",
          [&] { return ReduceCommand(reduce); });
  reduce_app.add_option("FILE", reduce.file, "A .xf program")->required();
  reduce_app
      .add_option("--out", reduce.out, "The finding goes in DIR/findings")
      ->type_name("DIR")
      ->capture_default_str();
  AddTarget(reduce_app, reduce.target);

  BisectArguments bisect;
  CLI::App& bisect_app =
      add(app, "bisect", "Try a finding in several environments",
          [&] { return BisectCommand(bisect); });
  bisect_app.add_option("FINDING", bisect.finding, "A finding's folder")
      ->required();
  bisect_app
      .add_option("--python", bisect.pythons,
                  "An interpreter; give one for each environment")
      ->type_name("PATH")
      ->required()
      ->allow_extra_args(false);

  KnownArguments known;
  CLI::App& known_app =
      *app.add_subcommand("known", "Keep the list of known faults")
           ->require_subcommand(1);
  CLI::App& add_app = add(known_app, "add", "Add findings to your list",
                          [&] { return KnownAddCommand(known); });
  add_app.add_option("FINDING", known.findings, "Findings' folders")
      ->required();
  add_app.add_option("--known", known.folder, "Add to this folder instead")
      ->type_name("DIR");
  add_app.add_option("--description", known.description,
                     "The cause, in your words");
  add_app.add_option("--link", known.link, "The upstream report");
  add(known_app, "list", "Print the known faults",
      [&] { return KnownListCommand(known); })
      .add_option("--known", known.folder, "Also those in this folder")
      ->type_name("DIR");

  DoctorArguments doctor;
  CLI::App& doctor_app =
      add(app, "doctor", "Show what works here, and why the rest does not",
          [&] { return DoctorCommand(doctor); });
  doctor_app.add_flag("--json", doctor.json, "Print JSON");
  AddPython(doctor_app, doctor.target);

  PrintArguments print;
  CLI::App& print_app =
      add(app, "print",
          "Print programs as Python, or bundle them for a GPU machine",
          [&] { return PrintCommand(print); });
  print_app.add_option("FILE", print.files, ".xf programs");
  CLI::Option* bundle =
      print_app.add_option("--out", print.out, "Write a bundle here")
          ->type_name("DIR");
  print_app
      .add_option("--programs", print.programs,
                  "Generate this many for the bundle")
      ->check(CLI::Range(0, 1000000).description(""))
      ->needs(bundle);
  print_app.add_option("--seed", print.seed, "Of the generated programs")
      ->needs(bundle);
  AddTarget(print_app, print.target);

  add(app, "ops", "Print the op table and its coverage of ATen", OpsCommand);

  std::vector<std::string> commands;
  for (const CLI::App* command : app.get_subcommands({}))
    commands.push_back(command->get_name());
  if (argc > 1 && argv[1][0] != '-' &&
      std::ranges::count(commands, argv[1]) == 0) {
    throw InputError(fmt::format("unknown command '{}'{}", argv[1],
                                 Suggestion(argv[1], commands)));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return action();
}

}  // namespace
}  // namespace xf

int main(int argc, char** argv) {
  try {
    return xf::Main(argc, argv);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "exportfuzz: %s\n", error.what());
    return dynamic_cast<const xf::InputError*>(&error) != nullptr ? 2 : 3;
  }
}
