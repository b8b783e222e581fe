#include "src/triage/cause.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "src/base/text.h"
#include "src/oracle/oracle.h"
#include "src/program/text.h"

namespace xf {
namespace {

std::string Named(std::string_view name, std::string_view evidence) {
  return fmt::format("{}-{:08x}", name, StableHash(evidence) >> 32);
}

// What follows the last of these characters.
std::string After(const std::string& text, char separator) {
  return text.substr(text.rfind(separator) + 1);
}

std::string OpsOf(const Program& program) {
  std::set<std::string> ops;
  for (const Statement& statement : program.statements)
    ops.emplace(statement.op->Stem());
  return fmt::format("{}", fmt::join(ops, " "));
}

std::string Where(const CodeSite& site) {
  return site.file.empty() ? fmt::format("`{}`", site.function)
                           : fmt::format("`{}` (`{}:{}`)", site.function,
                                         site.file, site.line);
}

}  // namespace

bool IsConclusive(const Step& step) {
  return step.told() && step.evidence != Evidence::kTracer &&
         step.evidence != Evidence::kRaised;
}

std::string CauseOf(const Fault& fault) {
  const Step& step = fault.step;
  // The importers keep no record of aliases, so no one converter is at fault.
  if (fault.site == kLostWrite) return Named("importer", kLostWrite);
  if (!step.told()) {
    const std::string& stage = fault.pipeline->stage;
    return Named("untold", fault.signature.empty()
                               ? stage + fault.site + OpsOf(fault.program)
                               : fault.signature);
  }
  // Python 3.10 does not tell a method's class.
  const std::string function = After(step.stack[0].function, '.');
  std::string evidence = After(step.stack[0].file, '/') + function;
  evidence += step.mistake + step.path;
  // A graph that a pass has rebuilt wrongly fails in any number of ways.
  if (step.mistake.empty() && step.evidence != Evidence::kPass)
    evidence += fault.signature;
  if (step.evidence == Evidence::kTracer && step.mistake.empty())
    evidence += fault.pipeline->stage + OpsOf(fault.program);
  return Named(function, evidence);
}

std::string DistinctCause(const Fault& fault) {
  return Named(fault.cause, FormatProgram(fault.program));
}

std::string DescribeCause(const Fault& fault) {
  const Step& step = fault.step;
  if (fault.kind > Kind::kAlias)
    return "This is a lint, so no step is at fault.";
  if (!step.told()) {
    return fmt::format(
        "The stage at fault is {}. Which step of it cannot be told.",
        fault.stage);
  }
  const std::string where = Where(step.stack[0]);
  switch (step.evidence) {
    case Evidence::kRaised:
      return fmt::format("It stops in {}. No wrong graph was seen before that.",
                         where);
    case Evidence::kTracer:
      return fmt::format(
          "The graph is wrong as soon as {} has built it{}. Which function of "
          "{} is at fault cannot be told.",
          where, step.mistake.empty() ? "" : ": the step " + step.mistake,
          fault.pipeline->stage);
    case Evidence::kConverter:
      return fmt::format(
          "The converter {} {}{}.", where, step.mistake,
          step.path.empty() || step.mistake == kLosesWrite ||
                  !fault.site.ends_with(" value")
              ? ""
              : ", or else TVM's lowering of what it emits does");
    case Evidence::kPass:
      return fmt::format(
          "{} {}. The graph is right before it, and wrong after.", where,
          step.mistake.empty() ? "edits the graph" : step.mistake);
    default:
      return fmt::format("{} {}.", where, step.mistake);
  }
}

}  // namespace xf
