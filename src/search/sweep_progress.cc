#include "src/search/sweep_progress.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/text.h"

namespace xf {
namespace {

constexpr std::string_view kDigits = "0123456789abcdef";

void AddFile(const Path& file, std::vector<bool>& done) {
  if (!std::filesystem::is_regular_file(file)) return;
  const std::string text = ReadFile(file);
  const size_t digits = std::min(text.find_first_not_of(kDigits), text.size());
  done.resize(std::max(done.size(), 4 * digits));
  for (size_t i = 0; i < 4 * digits; ++i)
    done[i] = done[i] || ((kDigits.find(text[i / 4]) >> (i % 4)) & 1) != 0;
}

void Write(const Path& file, const std::vector<bool>& done) {
  std::string text;
  for (size_t i = 0; i < done.size(); i += 4) {
    size_t digit = 0;
    for (size_t bit = 0; bit < 4 && i + bit < done.size(); ++bit)
      digit |= (done[i + bit] ? size_t{1} : 0) << bit;
    text += kDigits[digit];
  }
  WriteFile(file, text + "\n");
}

}  // namespace

SweepProgress::SweepProgress(const Path& campaign, const std::string& pipeline,
                             uint64_t key, const Suite& suite, size_t writer) {
  // Another release numbers its cases in another way.
  for (size_t i = 0; i < suite.head(); ++i)
    key ^= StableHash(suite.cases()[i].text) + i;
  file_ =
      FolderOf(campaign) / fmt::format("{}.{:016x}.{}", pipeline, key, writer);
  for (const Path& other : ListFolder(file_.parent_path())) {
    std::error_code gone;
    if (other.stem().stem() == pipeline && other.stem() != file_.stem())
      std::filesystem::remove(other, gone);
  }
}

std::vector<bool> SweepProgress::Load() const {
  std::vector<bool> done;
  for (const Path& other : ListFolder(file_.parent_path())) {
    if (other.stem() == file_.stem()) AddFile(other, done);
  }
  return done;
}

void SweepProgress::Save(const std::vector<bool>& done) const {
  Write(file_, done);
}

void SweepProgress::Merge(const Path& from_campaign,
                          const Path& into_campaign) {
  for (const Path& theirs : ListFolder(FolderOf(from_campaign))) {
    const Path ours = FolderOf(into_campaign) / theirs.filename();
    std::vector<bool> done;
    AddFile(theirs, done);
    AddFile(ours, done);
    Write(ours, done);
  }
}

}  // namespace xf
