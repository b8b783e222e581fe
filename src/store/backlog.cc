#include "src/store/backlog.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/program/text.h"

namespace xf {
namespace {

constexpr std::string_view kReasonMark = "# unexamined: ";

std::string CaseOf(const Difference& difference, Device device,
                   std::string_view reason) {
  return WithExpectations(
      fmt::format("{}{}\n# seen: {}\n{}", kReasonMark, reason,
                  OneLine(difference.verdict.detail, 400),
                  FormatProgram(difference.program)),
      {device, {{difference.pipeline, difference.verdict.Words()}}});
}

}  // namespace

Path Backlog::FileOf(const Difference& difference) const {
  return folder_ / fmt::format("{}.{:016x}.xf", difference.pipeline->name,
                               StableHash(FormatProgram(difference.program)));
}

void Backlog::Save(const Difference& difference, Device device,
                   std::string_view reason) const {
  WriteFile(FileOf(difference), CaseOf(difference, device, reason));
}

void Backlog::Remove(const Difference& difference) const {
  std::error_code gone;
  std::filesystem::remove(FileOf(difference), gone);
}

void Backlog::Add(const std::string& name, const std::string& program,
                  std::string_view reason) const {
  WriteFile(folder_ / (name + ".xf"),
            fmt::format("{}{}\n{}", kReasonMark, reason, program));
}

void Backlog::AddThoseOf(const Path& other_campaign) const {
  for (const Path& theirs : Backlog(other_campaign).Files())
    WriteFile(folder_ / theirs.filename(), ReadFile(theirs));
}

std::vector<Path> Backlog::Files() const {
  std::vector<Path> files = ListFolder(folder_);
  std::erase_if(files,
                [](const Path& file) { return file.extension() != ".xf"; });
  return files;
}

bool Backlog::Entry::Concerns(const Pipelines& pipelines, Device device) const {
  const auto is_run = [&](const Pipeline* each) {
    return RunsWith(pipelines, *each);
  };
  return seen.device.value_or(device) == device &&
         std::ranges::all_of(seen.pipelines(), is_run);
}

std::vector<Backlog::Entry> Backlog::Entries() const {
  std::vector<Entry> entries;
  for (const Path& file : Files()) {
    try {
      const std::string text = ReadFile(file);
      const std::string line = OneLine(text, 200);
      entries.push_back(
          {file, text,
           line.starts_with(kReasonMark) ? line.substr(kReasonMark.size())
                                         : "no reason is given",
           ReadExpectations(text, file.string(), StoredPipeline)});
    } catch (const InputError&) {
      // A job may have just finished with it.
      if (std::filesystem::exists(file)) throw;
    }
  }
  return entries;
}

bool HoldsUnsettled(const Path& campaign, const std::string& name) {
  return std::filesystem::exists(Backlog(campaign).folder() / name) ||
         std::filesystem::exists(campaign / "findings" / name);
}

}  // namespace xf
