#include "src/base/process.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "src/base/errors.h"

namespace xf {

Seconds Now() { return std::chrono::steady_clock::now().time_since_epoch(); }

Seconds CpuTime() {
  double total = 0;
  for (const int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      total += static_cast<double>(time.tv_sec) +
               (static_cast<double>(time.tv_usec) / 1e6);
    }
  }
  return Seconds(total);
}

bool Channel::Send(std::string line) const {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = send(fd(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) rest.remove_prefix(sent);
  }
  return true;
}

std::optional<std::string> Channel::Receive(Seconds wait) {
  const Seconds deadline = Now() + wait;
  for (size_t searched = 0;;) {
    if (const size_t end = buffer_.find('\n', searched);
        end != std::string::npos) {
      std::string line = buffer_.substr(0, end);
      buffer_.erase(0, end + 1);
      return line;
    }
    searched = buffer_.size();
    pollfd waiting{.fd = fd(), .events = POLLIN};
    const double milliseconds =
        std::max(0.0, (deadline - Now()).count() * 1000);
    if (ended_ || poll(&waiting, 1, static_cast<int>(milliseconds)) <= 0)
      return std::nullopt;
    std::array<char, 1 << 16> chunk;
    const ssize_t count = read(fd(), chunk.data(), chunk.size());
    if (count > 0) buffer_.append(chunk.data(), count);
    ended_ = count == 0 || (count < 0 && errno != EINTR);
  }
}

bool Channel::HasNews() const {
  pollfd waiting{.fd = fd(), .events = POLLIN};
  return !buffer_.empty() || poll(&waiting, 1, 0) > 0;
}

Child::Child(const std::function<int(Channel&)>& body) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw HarnessError(std::string("cannot open a socket: ") +
                       std::strerror(errno));
  }
  channel_ = Channel(Descriptor(ends[0]));
  Channel theirs{Descriptor(ends[1])};
  std::fflush(nullptr);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0)
    throw HarnessError(std::string("cannot fork: ") + std::strerror(errno));
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Ctrl-C reaches the whole group; only the first process acts on it.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_DFL);
  channel_ = Channel();
  int code = 3;
  try {
    if (getppid() == parent) code = body(theirs);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "exportfuzz: %s\n", error.what());
  }
  _exit(code);
}

Child::~Child() {
  if (pid_ < 0) return;
  kill(pid_, SIGKILL);
  Wait();
}

Child::Exit Child::Wait() {
  int status = 0;
  while (pid_ > 0 && waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = -1;
  return WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)}
                             : Exit{.code = WEXITSTATUS(status)};
}

void Exec(const std::vector<std::string>& command) {
  std::vector<std::string> owned = command;
  std::vector<char*> arguments;
  arguments.reserve(owned.size() + 1);
  for (std::string& argument : owned) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
}

std::string SignalName(int signal) {
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? std::string("SIG") + name
                         : "signal " + std::to_string(signal);
}

size_t ResidentMegabytes(pid_t pid) {
  size_t total = 0;
  size_t resident = 0;
  std::ifstream("/proc/" + std::to_string(pid) + "/statm") >> total >> resident;
  return resident * sysconf(_SC_PAGESIZE) >> 20;
}

}  // namespace xf
