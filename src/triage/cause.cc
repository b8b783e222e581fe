#include "src/triage/cause.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "src/base/text.h"
#include "src/oracle/oracle.h"

namespace xf {
namespace {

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

std::string Hashed(std::string_view name, std::string_view text) {
  return fmt::format("{}-{:08x}", name, StableHash(text) >> 32);
}

std::string FunctionOf(const Step& step) {
  if (!step.told()) return "";
  const std::string& name = step.stack[0].function;
  return name.substr(name.rfind('.') + 1);
}

std::string CulpritOf(const Fault& fault) {
  const Step& step = fault.step;
  if (step.evidence == Evidence::kTracer || IsLint(fault.kind)) return "";
  const std::string name = FunctionOf(step);
  // Such a name means something only with its class.
  return name.starts_with("__") || name == "forward" || name == "call" ||
                 name == "run"
             ? step.stack[0].function
             : name;
}

std::string EvidenceOf(const Fault& fault) {
  const Step& step = fault.step;
  // The importers keep no record of aliases, so no one converter is at fault.
  if (fault.site == kLostWrite) return fault.site;
  if (!step.told() && !fault.signature.empty()) return fault.signature;
  if (!step.told()) return fault.pipeline->stage + fault.site;
  const CodeSite& site = step.stack[0];
  std::string evidence =
      Path(site.file).filename().string() + FunctionOf(step) + step.path;
  switch (step.evidence) {
    case Evidence::kRaised:
      for (const CodeSite& caller : step.stack)
        evidence += caller.function.substr(caller.function.rfind('.') + 1);
      return evidence + fault.signature;
    case Evidence::kTracer:
      return evidence + step.mistake + fault.signature + fault.pipeline->stage;
    case Evidence::kHandler:
    case Evidence::kConverter:
      return evidence + (step.mistake.empty() ? fault.signature : step.mistake);
    default:
      // One line of a pass may edit any op, with any number of symptoms. But
      // stale metadata must not stand for the wrong results of that line.
      return evidence + site.code +
             (fault.kind == Kind::kMetadata ? " metadata" : "");
  }
}

bool TellsCause(const Fault& fault) {
  return IsConclusive(fault.step) || fault.site == kLostWrite ||
         fault.kind == Kind::kError || IsLint(fault.kind);
}

std::string CauseOf(const Fault& fault) {
  const std::string name = fault.site == kLostWrite ? "importer"
                           : fault.step.told()      ? FunctionOf(fault.step)
                                                    : "untold";
  return Hashed(name, EvidenceOf(fault) +
                          (TellsCause(fault) ? "" : OpsOf(fault.program)));
}

std::string DescribeCause(const Fault& fault) {
  const Step& step = fault.step;
  if (IsLint(fault.kind)) return "This is a lint, so no step is at fault.";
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
          "The graph is wrong as soon as it is traced{}. Which function of {} "
          "is at fault cannot be told.",
          step.mistake.empty() ? "" : ": the tracer " + step.mistake,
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
    case Evidence::kBackEnd:
      return fmt::format(
          "The back end runs {} for this program, and not for one that passes.",
          where);
    default:
      return fmt::format("{} {}.", where, step.mistake);
  }
}

}  // namespace xf
