#include "src/triage/priority.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace xf {
namespace {

// A default route is one that `check` takes, or a user's own.
bool IsOnDefaultRoute(const Pipeline* pipeline) {
  static const Pipelines kDefaults = DefaultPipelines(Use::kAlways);
  return pipeline->provenance != Provenance::kBuiltIn ||
         std::ranges::any_of(kDefaults, [&](const Pipeline* each) {
           return Inherits(*each, *pipeline);
         });
}

// A minimal program keeps such an input only if its fault needs it.
std::string_view ExoticInput(const Program& program) {
  for (const Source& source : program.sources) {
    if (Count(source.sizes) == 0) return "a tensor with no elements";
    if (source.subclass) return "a tensor subclass";
    if (source.base) return "inputs or state that share their storage";
    if (!program.IsPlain(source)) return "a tensor with unusual strides";
  }
  return "";
}

}  // namespace

Priority PriorityOf(const Fault& fault) {
  if (fault.IsRegression())
    return {Rank::kRegression, "It is a regression against the baseline."};
  if (fault.label == Label::kLimit)
    return {Rank::kNoFault, "The target documents this as a limit."};
  if (fault.label == Label::kLint || IsLint(fault.kind))
    return {Rank::kNoFault,
            "It is a lint, and the target promises nothing here."};
  if (fault.kind <= Kind::kHang)
    return {Rank::kCrash, "It ends or hangs the process."};
  if (fault.kind == Kind::kMetadata)
    return {Rank::kExotic, "It misleads back ends, but the results are right."};
  const std::string_view what =
      IsFailure(fault.kind) ? "an internal error" : "a silently wrong result";
  if (std::ranges::none_of(fault.affected, IsOnDefaultRoute)) {
    return {Rank::kExotic, fmt::format("It is {}, but on the side route {}.",
                                       what, fault.pipeline->name)};
  }
  if (const std::string_view input = ExoticInput(fault.program);
      !input.empty()) {
    return {Rank::kExotic, fmt::format("It is {}, but needs {}.", what, input)};
  }
  return {IsFailure(fault.kind) ? Rank::kInternalError : Rank::kSilentlyWrong,
          fmt::format("It is {} for ordinary code, on a default route.", what)};
}

bool IsMoreUrgent(const Fault& a, const Fault& b) {
  const auto key = [](const Fault& fault) {
    return std::tuple(PriorityOf(fault).rank, fault.flaky, IsLint(fault.kind),
                      IsFailure(fault.kind), fault.pipeline, -fault.hits);
  };
  return key(a) < key(b);
}

}  // namespace xf
