// Progress on standard error: one live line on a terminal, plain lines in a
// log.

#ifndef EXPORTFUZZ_SRC_REPORT_PROGRESS_H_
#define EXPORTFUZZ_SRC_REPORT_PROGRESS_H_

#include <string>

#include "src/base/process.h"

namespace xf {

class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Clear(); }

  // Replaces the live line; a log gets one every few seconds.
  void Update(const std::string& status);
  // A line that stays.
  void Note(const std::string& line);

 private:
  void Clear() const;

  bool terminal_;
  Seconds logged_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_REPORT_PROGRESS_H_
