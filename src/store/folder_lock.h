// The right to write in a campaign's folder, which one command has at a time.

#ifndef EXPORTFUZZ_SRC_STORE_FOLDER_LOCK_H_
#define EXPORTFUZZ_SRC_STORE_FOLDER_LOCK_H_

#include "src/base/files.h"

namespace xf {

class FolderLock {
 public:
  // Creates the folder, and clears away what a killed command left half
  // written. Throws InputError if it cannot be made, or is in use.
  explicit FolderLock(Path folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  Path folder_;
  Descriptor owner_;
  FileLock writers_;
};

// This folder holds drafts and the like, and lasts as long as the lock.
inline Path ScratchOf(const Path& folder) { return folder / ".exportfuzz-run"; }

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_STORE_FOLDER_LOCK_H_
