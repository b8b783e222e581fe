#include "src/model/expectations.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "src/base/errors.h"
#include "src/base/text.h"

namespace xf {
namespace {

constexpr std::string_view kMark = "exportfuzz:";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Each line keeps its ending.
std::vector<std::string_view> Lines(std::string_view text) {
  std::vector<std::string_view> lines;
  if (text.starts_with(kByteOrderMark))
    text.remove_prefix(kByteOrderMark.size());
  while (!text.empty()) {
    size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1);
    if (text.substr(end).starts_with("\r\n")) ++end;
    lines.push_back(text.substr(0, end + 1));
    text.remove_prefix(end + 1);
  }
  return lines;
}

// What follows the mark, if the line is one of ours.
std::optional<std::string_view> Directive(std::string_view line) {
  line = Trim(line);
  if (!line.starts_with('#')) return std::nullopt;
  line = Trim(line.substr(1));
  if (!line.starts_with(kMark)) return std::nullopt;
  return Trim(line.substr(kMark.size()));
}

std::vector<std::string> AllVerdicts() {
  std::vector<std::string> all = {"ok", "unsupported", "skipped"};
  for (const std::string& kind : kKindName.All()) {
    if (!kind.empty() && kind != kKindName(Kind::kUnsupported))
      all.push_back("differs " + kind);
  }
  return all;
}

void Expect(const std::string& words, PipelineLookup lookup,
            Expectations& expectations) {
  constexpr std::string_view kOn = " on ";
  const size_t on = words.find(kOn);
  if (on == std::string::npos)
    throw InputError("write 'expect VERDICT on PIPELINE, ...'");
  const std::string verdict = words.substr(0, on);
  if (const auto all = AllVerdicts(); std::ranges::count(all, verdict) == 0) {
    throw InputError(fmt::format("unknown verdict '{}'; there are {}",
                                 OneLine(verdict, 40), Join(all, ", ")));
  }
  const std::string names = ReplaceAll(words.substr(on + kOn.size()), ",", " ");
  if (Trim(names).empty()) throw InputError("it names no pipeline");
  for (const std::string& name : Split(names, ' ')) {
    if (!expectations.verdicts.emplace(&lookup(name), verdict).second)
      throw InputError(name + " already has a verdict");
  }
}

void Apply(std::string_view directive, PipelineLookup lookup,
           Expectations& expectations) {
  std::vector<std::string> words = Split(ReplaceAll(directive, "\t", " "), ' ');
  const std::string verb = words.empty() ? "" : words[0];
  if (!words.empty()) words.erase(words.begin());
  const std::string rest = Join(words, " ");
  if (verb == "expect") {
    Expect(rest, lookup, expectations);
  } else if (verb == "device") {
    expectations.device = kDeviceName.Find(rest);
    if (!expectations.device) throw InputError("choose cpu, sim or cuda");
  } else if (verb != "format") {
    throw InputError(fmt::format("'{}' is none of expect, device and format",
                                 OneLine(verb, 40)));
  } else if (rest != std::to_string(kExpectationsFormat)) {
    throw InputError(
        fmt::format("this is format {}, and this release reads format {}",
                    OneLine(rest, 40), kExpectationsFormat));
  }
}

std::string Format(const Expectations& expectations) {
  std::string text =
      fmt::format("# {} format {}\n", kMark, kExpectationsFormat);
  if (expectations.device) {
    text += fmt::format("# {} device {}\n", kMark,
                        kDeviceName(*expectations.device));
  }
  for (const std::string& verdict : AllVerdicts()) {
    Pipelines pipelines;
    for (const auto& [pipeline, expected] : expectations.verdicts) {
      if (expected == verdict) pipelines.push_back(pipeline);
    }
    if (pipelines.empty()) continue;
    text += fmt::format("# {} expect {} on {}\n", kMark, verdict,
                        Join(NamesOf(pipelines), ", "));
  }
  return text;
}

}  // namespace

Pipelines Expectations::pipelines() const {
  Pipelines all;
  for (const auto& [pipeline, verdict] : verdicts) all.push_back(pipeline);
  return all;
}

Expectations ReadExpectations(std::string_view text, const std::string& file,
                              PipelineLookup lookup) {
  Expectations expectations;
  int number = 0;
  for (const std::string_view line : Lines(text)) {
    ++number;
    try {
      if (const auto directive = Directive(line))
        Apply(*directive, lookup, expectations);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", file, number, error.what()));
    }
  }
  return expectations;
}

std::string WithExpectations(std::string_view text,
                             const Expectations& expectations) {
  std::string edited(text.starts_with(kByteOrderMark) ? kByteOrderMark : "");
  const std::string_view ending = Contains(text, "\r\n") ? "\r\n" : "\n";
  std::string pending = ReplaceAll(Format(expectations), "\n", ending);
  for (const std::string_view line : Lines(text)) {
    edited += Directive(line) ? std::exchange(pending, "") : std::string(line);
  }
  if (pending.empty()) return edited;
  if (!edited.ends_with('\n')) edited += ending;
  return edited.append(ending).append(pending);
}

}  // namespace xf
