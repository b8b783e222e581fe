#include "src/store/backlog.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/model/expectations.h"
#include "src/program/text.h"

namespace xf {
namespace {

constexpr std::string_view kReasonMark = "# unexamined: ";
// A lane can meet thousands of differences an hour that look like known ones.
constexpr int kMostForAPipeline = 25;

std::string CaseOf(const Difference& difference, Device device,
                   std::string_view reason) {
  return WithExpectations(
      fmt::format("{}{}\n# seen: {}\n{}", kReasonMark, reason,
                  OneLine(difference.verdict.detail, 400),
                  FormatProgram(difference.program)),
      {device, {{difference.pipeline, difference.verdict.Words()}}});
}

// A file is named "PIPELINE.HASH.xf".
Path PipelineOf(const Path& file) { return file.stem().stem(); }

}  // namespace

Path Backlog::FileOf(const Difference& difference) const {
  return folder_ / fmt::format("{}.{:016x}.xf", difference.pipeline->name,
                               StableHash(FormatProgram(difference.program)));
}

bool Backlog::HasRoom(const Path& file) const {
  return std::ranges::count_if(Files(), [&](const Path& other) {
           return other != file && PipelineOf(other) == PipelineOf(file);
         }) < kMostForAPipeline;
}

void Backlog::Save(const Difference& difference, Device device) const {
  if (const Path file = FileOf(difference); !std::filesystem::exists(file))
    WriteFile(file, CaseOf(difference, device, kInterrupted));
}

void Backlog::Remove(const Difference& difference) const {
  std::error_code gone;
  std::filesystem::remove(FileOf(difference), gone);
}

bool Backlog::PassOver(const Difference& difference, Device device,
                       std::string_view reason) const {
  const Path file = FileOf(difference);
  const bool kept = HasRoom(file);
  if (kept) {
    WriteFile(file, CaseOf(difference, device, reason));
  } else {
    Remove(difference);
  }
  return kept;
}

void Backlog::Add(const std::string& name, const std::string& program,
                  std::string_view reason) const {
  WriteFile(folder_ / (name + ".xf"),
            fmt::format("{}{}\n{}", kReasonMark, reason, program));
}

void Backlog::AddThoseOf(const Path& other_campaign) const {
  for (const Path& theirs : Backlog(other_campaign).Files()) {
    const Path file = folder_ / theirs.filename();
    if (HasRoom(file)) WriteFile(file, ReadFile(theirs));
  }
}

std::vector<Path> Backlog::Files() const {
  std::vector<Path> files = ListFolder(folder_);
  std::erase_if(files,
                [](const Path& file) { return file.extension() != ".xf"; });
  return files;
}

std::map<std::string, int64_t> Backlog::CountByReason() const {
  std::map<std::string, int64_t> counts;
  for (const Path& file : Files()) {
    try {
      const std::string line = OneLine(ReadFile(file), 200);
      ++counts[line.starts_with(kReasonMark) ? line.substr(kReasonMark.size())
                                             : "no reason is given"];
    } catch (const InputError&) {
      continue;  // A job has just finished with it.
    }
  }
  return counts;
}

}  // namespace xf
