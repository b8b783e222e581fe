#include "src/search/corpus.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <queue>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/program/text.h"

namespace xf {
namespace {

// The pipeline, the target, and the lines in hexadecimal follow this note.
constexpr std::string_view kNote = "\n# reaches 1: ";

// The pipelines follow this note. It comes before the other, which runs to the
// end.
constexpr std::string_view kPassed = "\n# passed 1: ";

Corpus::Entry ReadEntry(const Path& file) {
  const std::string text = ReadFile(file);
  Corpus::Entry entry{.program = ParseProgram(text, file.string()).program};
  if (const size_t passed = text.find(kPassed); passed != std::string::npos) {
    entry.passed = PipelinesNamed(
        Split(OneLine(text.substr(passed + kPassed.size()), text.size()), ' '),
        StoredPipeline);
  }
  const size_t note = text.find(kNote);
  if (note == std::string::npos) return entry;
  const std::vector<std::string> words =
      Split(text.substr(note + kNote.size()), ' ');
  if (words.size() < 2) return entry;
  entry.pipeline = &StoredPipeline(words[0]);
  entry.target = words[1];
  for (size_t i = 2; i < words.size(); ++i) {
    std::from_chars(words[i].data(), words[i].data() + words[i].size(),
                    entry.lines.emplace_back(), 16);
  }
  return entry;
}

}  // namespace

std::string Corpus::TargetOf(const Versions& versions) {
  std::string text;
  for (const char* package : {"torch", "tvm"})
    text += (versions.contains(package) ? versions.at(package) : "") + " ";
  return fmt::format("{:08x}", StableHash(text) >> 32);
}

void Corpus::Put(const std::string& name, Entry entry) {
  reached_[entry.target].insert(entry.lines.begin(), entry.lines.end());
  entries_.emplace(name, std::move(entry));
}

void Corpus::Refresh() {
  std::set<std::string> present;
  for (const Path& file : ListFolder(folder_)) {
    const std::string name = file.filename();
    present.insert(name);
    if (entries_.contains(name) || unreadable_.contains(name)) continue;
    try {
      Put(name, ReadEntry(file));
    } catch (const InputError&) {
      unreadable_.insert(name);
    }
  }
  std::erase_if(entries_, [&](const auto& entry) {
    return !present.contains(entry.first);
  });
}

std::vector<Program> Corpus::Seeds() const {
  std::vector<Program> seeds;
  for (const auto& [name, entry] : entries_) {
    if (entry.pipeline == nullptr) seeds.push_back(entry.program);
  }
  return seeds;
}

size_t Corpus::CountLines(const Versions& versions) const {
  const auto found = reached_.find(TargetOf(versions));
  return found == reached_.end() ? 0 : found->second.size();
}

void Corpus::Offer(const Execution& execution, const Versions& versions) {
  for (const auto& [members, program, results, lines] : execution.modules) {
    Entry entry{.program = program,
                .pipeline = results.back().pipeline,
                .target = TargetOf(versions)};
    const auto is_new = [&](uint32_t line) {
      return !reached_[entry.target].contains(line);
    };
    // Another job may just have reached the same lines.
    if (std::ranges::any_of(lines, is_new)) Refresh();
    std::ranges::copy_if(std::set(lines.begin(), lines.end()),
                         std::back_inserter(entry.lines), is_new);
    if (entry.lines.empty()) continue;
    for (const Result& result : results) {
      if (result.verdict.ok()) entry.passed.push_back(result.pipeline);
    }
    const std::string text = fmt::format(
        "{}{}{}{} {} {:x}\n", Trim(FormatProgram(program)),
        entry.passed.empty()
            ? ""
            : std::string(kPassed) + Join(NamesOf(entry.passed), " "),
        kNote, entry.pipeline->name, entry.target, fmt::join(entry.lines, " "));
    const std::string name = fmt::format("{:016x}.xf", StableHash(text));
    WriteFile(folder_ / name, text);
    Put(name, std::move(entry));
  }
}

void Corpus::Remove(const std::string& name) {
  std::error_code gone;
  std::filesystem::remove(folder_ / name, gone);
  entries_.erase(name);
}

// Greedy set cover. An entry's worth only falls as others are kept, so it is
// worked out again only when the entry comes to the top.
void Corpus::Minimise() {
  Refresh();
  std::priority_queue<std::pair<size_t, std::string>> queue;
  for (const auto& [name, entry] : entries_) {
    if (!entry.lines.empty()) queue.emplace(entry.lines.size(), name);
  }
  std::map<std::string, std::set<uint32_t>> kept;
  while (!queue.empty()) {
    const auto [claimed, name] = queue.top();
    queue.pop();
    const Entry& entry = entries_.at(name);
    std::set<uint32_t>& covered = kept[entry.target];
    const size_t worth = std::ranges::count_if(
        entry.lines, [&](uint32_t line) { return !covered.contains(line); });
    if (worth == 0) {
      Remove(name);
    } else if (worth < claimed) {
      queue.emplace(worth, name);
    } else {
      covered.insert(entry.lines.begin(), entry.lines.end());
    }
  }
}

}  // namespace xf
