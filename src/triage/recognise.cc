#include "src/triage/recognise.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>

#include "src/base/text.h"
#include "src/model/load.h"
#include "src/model/module.h"
#include "src/triage/cause.h"

namespace xf {
namespace {

// The detail of TVM's errors reads "TYPE during STAGE of OP.OVERLOAD: MESSAGE".
std::string FailingOp(const std::string& detail) {
  static const std::regex kOp(R"(^\w+ during [\w-]+ of (\w+?)_?\b)");
  std::smatch op;
  return std::regex_search(detail, op, kOp) ? op.str(1) : "";
}

// One message may come from many ops, so the op has to agree where it is known.
bool RaisesAlike(const Fault& entry, const Verdict& verdict) {
  const std::string op = FailingOp(verdict.detail);
  const auto is_op = [&](const Statement& each) {
    return each.op->Stem() == op || each.op->Stem() == op + "_";
  };
  return HasShown(entry, verdict) &&
         (op.empty() || FailingOp(entry.detail) == op ||
          std::ranges::any_of(entry.program.statements, is_op));
}

// A pass with no wrong edit is only the first to hold a graph that was wrong.
bool GoesWrongAlike(const Fault& entry, const Fault& seen) {
  return IsConclusive(seen.step) && EvidenceOf(entry) == EvidenceOf(seen) &&
         (seen.site == kLostWrite || (!seen.step.mistake.empty() &&
                                      entry.step.mistake == seen.step.mistake));
}

const Fault* InModel(const KnownFaults& known, Checker& checker,
                     const Module& module, const Result& result) {
  const Verdict& verdict = result.verdict;
  const std::optional<Divergence>& first = result.divergence;
  const Fault seen{
      .pipeline = result.pipeline,
      .kind = verdict.kind,
      .site = OriginOf(result).site,
      .step = first && first->step.told() ? first->step : result.step};
  std::map<const Pipeline*, bool> shows = {{result.pipeline, true}};
  const auto fits = [&](const Fault& entry) {
    const bool is_alike = verdict.kind == Kind::kError
                              ? RaisesAlike(entry, verdict)
                              : GoesWrongAlike(entry, seen);
    if (!is_alike || std::ranges::none_of(entry.affected, [&](auto* each) {
          return Inherits(*result.pipeline, *each);
        }))
      return false;
    // A fault of an earlier pipeline has to show there.
    if (!Inherits(*result.pipeline, *entry.pipeline)) return true;
    if (!shows.contains(entry.pipeline)) {
      shows[entry.pipeline] =
          CheckModule(checker, module, {entry.pipeline}, /*diagnose=*/false)[0]
              .verdict.differs();
    }
    return shows[entry.pipeline];
  };
  std::vector<const Fault*> fitting;
  for (const auto& [id, fault] : known.faults()) {
    if (fits(fault)) fitting.push_back(&fault);
  }
  const bool is_one = std::ranges::all_of(fitting, [&](const Fault* entry) {
    return entry->cause == fitting[0]->cause;
  });
  return is_one && !fitting.empty() ? fitting[0] : nullptr;
}

}  // namespace

const Fault* Recognise(const KnownFaults& known, Checker& checker,
                       const Path& file, const Result& result) {
  if (!result.verdict.differs()) return nullptr;
  if (const std::optional<Module> module = AsModule(file))
    return InModel(known, checker, *module, result);
  Difference difference{LoadProgram(file, checker.device()).program,
                        result.pipeline, result.verdict};
  return known.Explain(difference, checker);
}

std::string DescribeKnown(const Fault& fault) {
  return fmt::format(
      "This is the known fault {}: {}{}{}", fault.id,
      fault.description.empty() ? fault.title + "." : fault.description,
      fault.link.empty() ? "" : " Upstream: " + fault.link,
      fault.workaround.empty() ? "" : " Workaround: " + fault.workaround);
}

}  // namespace xf
