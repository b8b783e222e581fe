#include <fmt/format.h>

#include <algorithm>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/report/finding_files.h"
#include "src/triage/cause.h"

namespace xf {
namespace {

struct BisectArguments {
  std::string finding;
  std::vector<std::string> pythons;
};

int BisectCommand(const BisectArguments& arguments) {
  const Fault fault = ReadFault(arguments.finding);
  std::vector<CheckerOptions> environments;
  size_t width = 0;
  for (const std::string& python : arguments.pythons) {
    const TargetFlags flags{.python = python,
                            .pipelines = std::string(fault.pipeline->name),
                            .device = std::string(kDeviceName(fault.device))};
    environments.push_back(flags.Resolve(Use::kAlways));
    width = std::max(width, python.size());
  }
  fmt::print("{}\n", OneLine(fault.title, 200));
  int code = 0;
  for (size_t i = 0; i < environments.size(); ++i) {
    std::string row;
    try {
      Checker checker(environments[i]);
      const Verdict verdict =
          checker.CheckOne(fault.program, *fault.pipeline).verdict;
      std::string answer(kOutcomeName(verdict.outcome));
      if (verdict.differs()) {
        answer += fmt::format(" ({}{})", kKindName(verdict.kind),
                              SameSymptom(fault.kind, fault.signature, verdict)
                                  ? ""
                                  : ", in another way");
      } else if (!verdict.detail.empty()) {
        answer += ": " + OneLine(verdict.detail, 100);
      }
      row = fmt::format("{:<52}{}", DescribeVersions(checker.versions()) + "  ",
                        answer);
    } catch (const InputError& error) {
      row = "skipped: " + OneLine(error.what(), 200);
    } catch (const HarnessError& error) {
      row = "broken: " + OneLine(error.what(), 200);
      code = 3;
    }
    fmt::print("  {:<{}}  {}\n", arguments.pythons[i], width, row);
    std::fflush(stdout);
  }
  return code;
}

}  // namespace

void AddBisect(Command root) {
  const Command command =
      root.Add("bisect", "Try a finding in several environments");
  BisectArguments& bisect = command.Runs(BisectCommand);
  command.Option("FINDING", bisect.finding, "A finding's folder").Required();
  command
      .Option("--python", bisect.pythons,
              "An interpreter; give one for each environment")
      .Takes("PATH")
      .Required()
      .OneValueEachTime();
}

}  // namespace xf
