#include "src/model/format_results.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "src/base/text.h"
#include "src/oracle/oracle.h"

namespace xf {
namespace {

constexpr size_t kWidth = 100;
constexpr size_t kPlacesShown = 5;

std::string At(const Place& place) {
  return fmt::format("{}:{}", OneLine(place.file, 300), place.line);
}

std::string InFull(const Result& result) {
  const Verdict& verdict = result.verdict;
  std::string text = fmt::format("\n  On {}:\n{}", result.pipeline->name,
                                 Paragraph(verdict.detail));
  const size_t shown = std::min(verdict.places.size(), kPlacesShown);
  for (size_t i = 0; i < shown; ++i) {
    const Place& place = verdict.places[i];
    text += fmt::format("      {}: {}\n", At(place), OneLine(place.code, 120));
    if (!place.library.empty() && place.library != At(place))
      text += fmt::format("        inside {}\n", OneLine(place.library, 300));
  }
  if (const size_t more = verdict.places.size() - shown; more > 0)
    text += fmt::format("      and {} more, which --json lists\n", more);
  for (const std::string& note : verdict.notes) text += Paragraph(note);
  return text + Paragraph(Advice(verdict));
}

}  // namespace

std::string Paragraph(std::string_view text) {
  std::string lines;
  std::string line;
  for (const std::string& word : Split(text, ' ')) {
    if (!line.empty() && line.size() + word.size() >= kWidth)
      lines += std::exchange(line, "") + "\n";
    line += (line.empty() ? "    " : " ") + word;
  }
  return line.empty() ? lines : lines + line + "\n";
}

std::string LocatedDetail(const Verdict& verdict) {
  return verdict.places.empty() ? verdict.detail
                                : At(verdict.places[0]) + ": " + verdict.detail;
}

std::string Advice(const Verdict& verdict) {
  if (verdict.kind == Kind::kMutationTarget) {
    return "To mend it, pass copy=True to that .to(), or finish the in-place "
           "writes before it. As it is, it returned its own argument while "
           "tracing, so the graph takes two tensors for one.";
  }
  if (verdict.kind == Kind::kBurnIn) {
    const bool own = std::ranges::any_of(
        verdict.places, [](const Place& p) { return p.library.empty(); });
    return std::string(
               own ? "To mend it, make the tensor from one that is already "
                     "there, as in x.new_ones(...) or torch.ones_like(x), or "
                     "keep it as a buffer; and leave out a .to(x.device). "
                     "Otherwise"
                   : "The code is a library's. To mend it from outside,") +
           " export on the device that will run the model, or move the "
           "exported program with torch.export.passes.move_to_device_pass.";
  }
  if (verdict.signature.starts_with("out of memory"))
    return "If the model just needs more, raise --memory-limit.";
  if (verdict.kind == Kind::kHang)
    return "If the model just needs longer, raise --timeout.";
  if (verdict.detail.starts_with(kUnsteadyEager)) {
    return "Draw random numbers with PyTorch or pass them in as inputs, and "
           "keep no state outside the module.";
  }
  return "";
}

std::string FormatResults(const std::vector<Result>& results) {
  const auto first = [&](const auto& wanted) {
    const auto found = std::ranges::find_if(results, wanted, &Result::verdict);
    return found == results.end() ? nullptr : &*found;
  };
  const Result* const fault = first([](const Verdict& verdict) {
    return (verdict.differs() && !IsLint(verdict.kind)) ||
           verdict.detail.starts_with(kUnsteadyEager);
  });
  const Result* const lint =
      first([](const Verdict& verdict) { return IsLint(verdict.kind); });
  size_t width = 12;
  for (const Result& result : results)
    width = std::max(width, result.pipeline->name.size());
  std::string text;
  for (const Result& result : results) {
    const Verdict& verdict = result.verdict;
    text += fmt::format("  {:<{}}  {}", result.pipeline->name, width,
                        kOutcomeName(verdict.outcome));
    if (verdict.differs())
      text += fmt::format(" ({})", kKindName(verdict.kind));
    const Result* const same = first(
        [&](const Verdict& other) { return other.detail == verdict.detail; });
    const bool told_below =
        (&result == fault && verdict.differs()) || &result == lint;
    if (!verdict.detail.empty() && !told_below) {
      text += ": " + (same != &result
                          ? fmt::format("as on {}", same->pipeline->name)
                          : LocatedDetail(verdict));
    }
    if (verdict.ok() && !verdict.notes.empty())
      text += ": " + OneLine(Join(verdict.notes, " "), 300);
    text += "\n";
  }
  if (fault != nullptr) {
    text += fault->verdict.differs() ? InFull(*fault)
                                     : "\n" + Paragraph(Advice(fault->verdict));
  }
  if (lint != nullptr) text += InFull(*lint);
  for (const Result& result : results) {
    const std::string& traceback = result.verdict.traceback;
    if (traceback.empty() || first([&](const Verdict& other) {
                               return other.traceback == traceback;
                             }) != &result)
      continue;
    text += fmt::format("\n  The traceback on {}:\n", result.pipeline->name);
    std::istringstream lines(traceback);
    for (std::string line; std::getline(lines, line);) {
      const size_t indent = std::min(line.find_first_not_of(' '), line.size());
      text += std::string(4 + indent, ' ') + OneLine(line, 1000) + "\n";
    }
  }
  return text;
}

}  // namespace xf
