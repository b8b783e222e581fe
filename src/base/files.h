// Reading, writing and locking files so that a kill leaves nothing half done.

#ifndef EXPORTFUZZ_SRC_BASE_FILES_H_
#define EXPORTFUZZ_SRC_BASE_FILES_H_

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/descriptor.h"

namespace xf {

using Path = std::filesystem::path;

// Throws InputError if the file is missing, unreadable or over 64 MiB.
std::string ReadFile(const Path& path);

// Replaces the file in one step, creating its folder. Throws HarnessError.
void WriteFile(const Path& path, std::string_view contents);

// Sorted, without hidden entries; empty if the folder is missing.
std::vector<Path> ListFolder(const Path& folder);

// Where environments and what has been learned about targets are kept.
Path CacheFolder();

// An exclusive lock between processes, which ends with its holder.
class FileLock {
 public:
  // Waits for the lock.
  explicit FileLock(const Path& path);
  // Empty if another process holds it.
  static std::optional<FileLock> Try(const Path& path);

 private:
  explicit FileLock(Descriptor file) : file_(std::move(file)) {}
  Descriptor file_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_BASE_FILES_H_
