#include "src/store/folder_lock.h"

#include <fcntl.h>

#include <cstring>
#include <regex>

#include "src/base/errors.h"

namespace xf {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void Refuse(const Path& folder, int error) {
  const std::string message = folder.string() + ": " + std::strerror(error);
  if (error == ENOSPC || error == EDQUOT) throw HarnessError(message);
  throw InputError(message);
}

// Forked jobs do not inherit this kind of lock, so it ends the moment that its
// owner does.
Descriptor LockAsOwner(const Path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) Refuse(folder, error.value());
  Descriptor file(
      open((folder / ".owner").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file.open()) Refuse(folder, errno);
  if (lockf(file.get(), F_TLOCK, 0) == 0) return file;
  if (errno != EACCES && errno != EAGAIN) Refuse(folder, errno);
  throw InputError(folder.string() +
                   ": another campaign is running in this folder");
}

// WriteFile names a draft ".NAME.PID".
void RemoveDrafts(const Path& folder) {
  static const std::regex kDraft(R"(\..+\.(json|xf|md|xml|html)\.\d+)");
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (std::regex_match(entry.path().filename().string(), kDraft))
      fs::remove(entry.path(), ignored);
  }
}

void Tidy(const Path& folder) {
  std::error_code ignored;
  fs::remove_all(ScratchOf(folder), ignored);
  for (const char* part : {".", "corpus", "runs", "unexamined"})
    RemoveDrafts(folder / part);
  for (const Path& finding : ListFolder(folder / "findings"))
    RemoveDrafts(finding);
}

}  // namespace

// Jobs do inherit the second lock, so taking it waits until the last process of
// a killed campaign is gone.
FolderLock::FolderLock(Path folder)
    : folder_(std::move(folder)),
      owner_(LockAsOwner(folder_)),
      writers_(folder_ / ".lock") {
  Tidy(folder_);
  std::error_code error;
  fs::create_directory(folder_ / "findings", error);
  if (error) Refuse(folder_ / "findings", error.value());
}

FolderLock::~FolderLock() {
  std::error_code ignored;
  fs::remove_all(ScratchOf(folder_), ignored);
}

}  // namespace xf
