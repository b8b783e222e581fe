#include "src/triage/recognise.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "src/base/text.h"
#include "src/model/load.h"
#include "src/model/module.h"
#include "src/triage/cause.h"

namespace xf {
namespace {

// The detail of an importer's error reads "TYPE during STAGE of OP: MESSAGE".
std::string FailingOp(const std::string& detail) {
  const std::string head = detail.substr(0, detail.find_first_of(":("));
  const size_t of = head.find(" of ");
  return of == std::string::npos ? ""
                                 : head.substr(of, head.find('.', of) - of);
}

// Keeps only the preferred faults, if there are any.
void Prefer(std::vector<const Fault*>& faults, const auto& is_preferred) {
  if (std::ranges::any_of(faults, is_preferred))
    std::erase_if(faults, std::not_fn(is_preferred));
}

const Fault* InModel(const KnownFaults& known, Checker& checker,
                     const Module& module, const Result& result) {
  const Verdict& verdict = result.verdict;
  const Fault seen{.pipeline = result.pipeline,
                   .kind = verdict.kind,
                   .site = OriginOf(result).site,
                   .signature = verdict.signature,
                   .step = result.step};
  const auto has_its_step = [&](const Fault* entry) {
    return FunctionOf(entry->step) == FunctionOf(seen.step);
  };
  std::map<const Pipeline*, bool> shows = {{result.pipeline, true}};
  const auto fits = [&](const Fault& entry) {
    const bool is_alike =
        verdict.kind == Kind::kError
            ? HasShown(entry, verdict) &&
                  (!IsConclusive(entry.step) || has_its_step(&entry))
            : IsConclusive(seen.step) && EvidenceOf(entry) == EvidenceOf(seen);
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
  Prefer(fitting, has_its_step);
  Prefer(fitting, [&](const Fault* entry) {
    return FailingOp(entry->detail) == FailingOp(verdict.detail);
  });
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
