#include "src/base/files.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "src/base/errors.h"

namespace xf {
namespace {

constexpr size_t kMaxFileBytes = size_t{64} << 20;

std::string Failure(const Path& path, int error = errno) {
  return path.string() + ": " + std::strerror(error);
}

Descriptor Create(const Path& path, int flags) {
  std::error_code ignored;  // open() names the cause.
  std::filesystem::create_directories(path.parent_path(), ignored);
  return Descriptor(open(path.c_str(), flags | O_CREAT | O_CLOEXEC, 0666));
}

Descriptor OpenLock(const Path& path) {
  Descriptor file = Create(path, O_RDWR);
  if (!file.open()) throw HarnessError(Failure(path));
  return file;
}

}  // namespace

std::string ReadFile(const Path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.open()) throw InputError(Failure(path));
  std::string contents;
  std::array<char, 1 << 16> chunk;
  for (;;) {
    const ssize_t count = read(file.get(), chunk.data(), chunk.size());
    if (count == 0) return contents;
    if (count < 0 && errno != EINTR) throw InputError(Failure(path));
    if (count > 0) contents.append(chunk.data(), count);
    if (contents.size() > kMaxFileBytes) {
      throw InputError(path.string() + ": larger than the limit of 64 MiB");
    }
  }
}

void WriteFile(const Path& path, std::string_view contents) {
  const Path draft = path.parent_path() / ("." + path.filename().string() +
                                           "." + std::to_string(getpid()));
  const Descriptor file = Create(draft, O_WRONLY | O_TRUNC);
  if (!file.open() || !file.Write(contents) ||
      rename(draft.c_str(), path.c_str()) != 0) {
    const int error = errno;
    unlink(draft.c_str());
    throw HarnessError("cannot write " + Failure(path, error));
  }
}

std::vector<Path> ListFolder(const Path& folder) {
  std::vector<Path> entries;
  std::error_code missing;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder, missing)) {
    if (!entry.path().filename().string().starts_with('.')) {
      entries.push_back(entry.path());
    }
  }
  std::ranges::sort(entries);
  return entries;
}

Path CacheFolder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return Path(value == nullptr ? "" : value);
  };
  if (Path own = variable("EXPORTFUZZ_CACHE"); !own.empty()) return own;
  Path parent = variable("XDG_CACHE_HOME");
  if (parent.empty()) parent = variable("HOME") / ".cache";
  return parent / "exportfuzz";
}

FileLock::FileLock(const Path& path) : file_(OpenLock(path)) {
  while (flock(file_.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw HarnessError("cannot lock " + Failure(path));
  }
}

std::optional<FileLock> FileLock::Try(const Path& path) {
  Descriptor file = OpenLock(path);
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) return std::nullopt;
  return FileLock(std::move(file));
}

}  // namespace xf
