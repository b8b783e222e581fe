#include "src/report/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>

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
    fmt::print(stderr, "{}",
               status.substr(0, window.ws_col > 1 ? window.ws_col - 1 : 79));
  } else if (Now() - logged_ >= kLogEvery) {
    logged_ = Now();
    Note(status);
  }
}

void Progress::Note(const std::string& line) {
  Clear();
  fmt::print(stderr, "{}\n", OneLine(line, 400));
}

}  // namespace xf
