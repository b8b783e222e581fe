#include "src/triage/priority.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "src/base/data.h"
#include "src/base/text.h"
#include "src/triage/cause.h"

namespace xf {
namespace {

// A minimal program keeps such an input only if its fault needs it.
std::string_view ExoticInput(const Program& program) {
  for (const Source& source : program.sources) {
    if (Count(source.sizes) == 0) return "a tensor with no elements";
    if (source.subclass) return "a tensor subclass";
    if (source.base) return "inputs or state that share their storage";
    if (!program.IsPlain(source)) return "a tensor with unusual strides";
    if (source.dtype > DType::kFloat64) return "a rare dtype";
  }
  return "";
}

// Real models use the op, or its out-of-place form.
bool IsCommon(const Op& op) {
  static const std::set<std::string, std::less<>> kUsed = [] {
    const auto ops = Split(ReadFile(DataPath("corpus/models/ops.txt")), '\n');
    return std::set<std::string, std::less<>>(ops.begin(), ops.end());
  }();
  const std::string_view stem = op.Stem();
  return stem == "getitem" || stem == "setitem" || kUsed.contains(stem) ||
         (stem.ends_with('_') &&
          kUsed.contains(stem.substr(0, stem.size() - 1)));
}

// Counts what the program needs and an everyday model does not have.
int64_t Oddities(const Program& program) {
  int64_t count = program.caller_writes ? 1 : 0;
  for (const Statement& statement : program.statements) {
    if (statement.op->ContinuesBlock()) continue;
    if (!IsCommon(*statement.op)) ++count;
    for (size_t i = 0; i < statement.args.size(); ++i) {
      if (statement.op->params[i].optional && !statement.args[i].Is<Absent>())
        ++count;
    }
  }
  return count + std::ranges::count_if(program.sources, [](const Source& each) {
           constexpr std::array kEveryday = {DType::kFloat32, DType::kFloat16,
                                             DType::kBFloat16, DType::kInt64,
                                             DType::kBool};
           return each.sizes.empty() || each.grad ||
                  std::ranges::count(kEveryday, each.dtype) == 0;
         });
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
  if (fault.kind == Kind::kMetadata)
    return {Rank::kExotic, "It misleads back ends, but the results are right."};
  const bool dies = fault.kind <= Kind::kHang;
  const bool loud = IsFailure(fault.kind);
  const std::string_view what = dies   ? "a crash or a hang"
                                : loud ? "an internal error"
                                       : "a silently wrong result";
  const Rank rank = dies   ? Rank::kCrash
                    : loud ? Rank::kInternalError
                           : Rank::kSilentlyWrong;
  if (!fault.models.empty()) {
    return {fault.models.size() > 1 ? Rank::kSilentlyWrong : rank,
            fmt::format("It is {} that real models meet: {}.", what,
                        Join(fault.models, ", "))};
  }
  if (std::ranges::none_of(fault.affected, &Pipeline::shipped)) {
    return {Rank::kExotic, fmt::format("It is {}, but on the side route {}.",
                                       what, fault.pipeline->name)};
  }
  if (const std::string_view input = ExoticInput(fault.program);
      !input.empty() && !dies) {
    return {Rank::kExotic, fmt::format("It is {}, but needs {}.", what, input)};
  }
  return {rank, fmt::format("It is {} on a route that users ship.", what)};
}

bool IsMoreUrgent(const Fault& a, const Fault& b) {
  const auto key = [](const Fault& fault) {
    return std::tuple(PriorityOf(fault).rank, fault.flaky,
                      -std::ssize(fault.models), IsLint(fault.kind),
                      IsFailure(fault.kind) || fault.kind == Kind::kMetadata,
                      !fault.pipeline->shipped, !IsConclusive(fault.step),
                      Oddities(fault.program), fault.program.statements.size(),
                      fault.pipeline, -fault.hits);
  };
  return key(a) < key(b);
}

}  // namespace xf
