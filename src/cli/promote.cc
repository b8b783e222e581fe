#include <fmt/format.h>

#include <set>

#include "src/base/data.h"
#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/model/expectations.h"
#include "src/model/load.h"
#include "src/program/text.h"
#include "src/report/finding_files.h"

namespace xf {
namespace {

namespace fs = std::filesystem;

struct PromoteArguments {
  TargetFlags target;
  std::vector<std::string> findings;
  std::string out;
  bool force = false;
};

// That of the current folder, or else of the checkout that this was built in.
Path DefaultCases() {
  Path here = "corpus/cases";
  if (fs::is_directory(here)) return here;
  const Path corpus = fs::weakly_canonical(DataPath("corpus/known/README.md"))
                          .parent_path()
                          .parent_path();
  if (fs::exists(corpus / "BUILD.bazel")) return corpus / "cases";
  throw InputError("there is no corpus/cases here; name a folder with --out");
}

// The stages before the fault must stay right, so they are recorded too.
Pipelines PipelinesOf(const Fault& fault, const Pipelines& others) {
  std::set<const Pipeline*> all(others.begin(), others.end());
  all.insert(fault.affected.begin(), fault.affected.end());
  for (const Pipeline* pipeline : Lineage(*fault.pipeline))
    all.insert(pipeline);
  return {all.begin(), all.end()};
}

std::string Comments(const Fault& fault) {
  std::string text;
  for (const std::string& line :
       {fault.title, fault.detail, fault.description, fault.link,
        "Found with " + DescribeVersions(fault.versions) + "."}) {
    if (!Trim(line).empty()) text += "# " + OneLine(line, 400) + "\n";
  }
  // None of these words may be taken for an expectation.
  return ReplaceAll(text, "# exportfuzz:", "# exportfuzz");
}

void Promote(const Path& folder, const Path& cases,
             const PromoteArguments& arguments) {
  CheckerOptions options = arguments.target.Resolve(Use::kAlways);
  const Fault fault = ReadFault(folder);
  const Path file = cases / (fault.id + ".xf");
  if (!arguments.force && fs::exists(file))
    throw InputError(file.string() + ": it exists; --force replaces it");
  if (!arguments.force && fault.flaky) {
    throw InputError(folder.string() +
                     ": it is flaky, and so its test would be; --force "
                     "promotes it all the same");
  }
  if (arguments.target.pipelines.empty()) options.pipelines.clear();
  options.pipelines = PipelinesOf(fault, options.pipelines);
  options.device = fault.device;
  Checker checker(options);
  if (const std::string reason = checker.Unavailable(*fault.pipeline);
      !reason.empty()) {
    throw InputError(fmt::format("{}: {} cannot run here: {}", folder.string(),
                                 fault.pipeline->name, reason));
  }

  Expectations expectations{.device = fault.device};
  std::string rows;
  for (const Result& result :
       CheckFile(checker, folder / "program.xf", checker.options().pipelines)) {
    // What this machine lacks says nothing about the program.
    if (!checker.Unavailable(*result.pipeline).empty()) continue;
    const std::string words = result.verdict.Words();
    expectations.verdicts[result.pipeline] = words;
    const bool gone =
        result.pipeline == fault.pipeline && !result.verdict.differs();
    rows += fmt::format("  {:<14}{}{}\n", result.pipeline->name, words,
                        gone ? " (the fault no longer occurs)" : "");
  }
  WriteFile(file, WithExpectations(
                      Comments(fault) + "\n" + FormatProgram(fault.program),
                      expectations));
  fmt::print("added {}, which expects\n{}", file.string(), rows);
}

int PromoteCommand(const PromoteArguments& arguments) {
  const Path cases =
      arguments.out.empty() ? DefaultCases() : Path(arguments.out);
  if (fs::exists(cases) && !fs::is_directory(cases))
    throw InputError(cases.string() + ": not a folder");
  int code = 0;
  for (const std::string& finding : arguments.findings) {
    try {
      Promote(FindingFolder(finding), cases, arguments);
      std::fflush(stdout);
    } catch (const InputError& error) {
      fmt::print(stderr, "{}\n", error.what());
      code = 2;
    }
  }
  return code;
}

}  // namespace

void AddPromote(Command root) {
  const Command command =
      root.Add("promote", "Make a finding a regression test");
  PromoteArguments& promote = command.Runs(PromoteCommand);
  command.Option("FINDING", promote.findings, "Findings' folders").Required();
  command
      .Option("--out", promote.out,
              "The folder of cases; by default corpus/cases")
      .Takes("DIR");
  command.Switch("--force", promote.force,
                 "Replace an existing case, and take a flaky finding");
  promote.target.DeclarePython(command);
  promote.target.DeclarePipelines(command, "Record the verdicts of these too");
}

}  // namespace xf
