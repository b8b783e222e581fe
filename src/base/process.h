// Child processes, and line-based talk with them.

#ifndef EXPORTFUZZ_SRC_BASE_PROCESS_H_
#define EXPORTFUZZ_SRC_BASE_PROCESS_H_

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "src/base/descriptor.h"

namespace xf {

using Seconds = std::chrono::duration<double>;

// On a steady clock, from an arbitrary start.
Seconds Now();

// Of this process and the children that it has reaped.
Seconds CpuTime();

// Called every so often while a process waits for a child that it is timing,
// so that whoever watches the process can tell such a wait from a hang.
using Heartbeat = std::function<void()>;
inline constexpr Seconds kPoll{0.05};

// One end of a socket.
class Channel {
 public:
  Channel() = default;
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  // Adds the newline. False if the other end is gone.
  bool Send(std::string line) const;
  // Empty if no whole line comes within `wait`, or the other end is gone.
  std::optional<std::string> Receive(Seconds wait);

  // Whether Receive would have something to read, without waiting.
  bool HasNews() const;
  bool ended() const { return ended_; }
  int fd() const { return socket_.get(); }

 private:
  Descriptor socket_;
  std::string buffer_;
  bool ended_ = false;
};

// A child that never outlives its owner, nor this process.
class Child {
 public:
  // Forks, runs `body` with the other end of the channel, and exits with its
  // result. This process must have one thread.
  explicit Child(const std::function<int(Channel&)>& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  Channel& channel() { return channel_; }
  pid_t pid() const { return pid_; }

  struct Exit {
    int signal = 0;
    int code = 0;
  };
  Exit Wait();

 private:
  pid_t pid_ = -1;
  Channel channel_;
};

// Replaces this process. Returns only if it cannot, with errno set.
void Exec(const std::vector<std::string>& command);

// "SIGSEGV", and the like.
std::string SignalName(int signal);

// 0 if the process is gone.
size_t ResidentMegabytes(pid_t pid);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_BASE_PROCESS_H_
