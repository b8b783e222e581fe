#include "src/report/progress.h"

#include <sys/ioctl.h>

#include <cstdio>

#include "src/base/text.h"

namespace xf {

Progress::Progress() : terminal_(isatty(STDERR_FILENO) != 0), logged_(Now()) {}

void Progress::Clear() const {
  if (terminal_) std::fputs("\r\x1b[K", stderr);
}

void Progress::Update(const std::string& status) {
  constexpr Seconds kLogEvery{15};
  if (terminal_) {
    // A line that wraps cannot be redrawn.
    winsize window{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    Clear();
    std::fputs(
        status.substr(0, window.ws_col > 1 ? window.ws_col - 1 : 79).c_str(),
        stderr);
  } else if (Now() - logged_ >= kLogEvery) {
    logged_ = Now();
    Note(status);
  }
}

void Progress::Note(const std::string& line) {
  Clear();
  // Unlike fmt::print, this does not throw when the log's disk is full.
  std::fputs((OneLine(line, 400) + "\n").c_str(), stderr);
}

}  // namespace xf
