// The way to a Ray cluster: ray_driver.py in a child process, which is sent a
// line of JSON for each task, and answers with lines of its own.

#ifndef EXPORTFUZZ_SRC_CLUSTER_RAY_LINK_H_
#define EXPORTFUZZ_SRC_CLUSTER_RAY_LINK_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/base/files.h"
#include "src/base/process.h"

namespace xf {

// One exportfuzz command, in an empty folder on some node.
struct Task {
  int64_t number = 0;
  std::vector<std::string> arguments;  // The node adds --time:
  Seconds time{0};                     // this much,
  Seconds time_left{0};                // but never past this much from now.
  int gpus = 0;
  std::map<std::string, Path> send;  // Folders to copy, by their names there.
  std::vector<std::string> fetch;    // Folders to copy back,
  Path into;                         // into this one.
};

struct TaskResult {
  enum class How : uint8_t {
    kRan,
    kLate,  // Its time was over before it started.
    kLost,  // Even after Ray's retries.
  };
  int64_t number = 0;
  How how = How::kRan;
  std::string node;
  int exit = 0;     // Negative for a signal.
  std::string log;  // The end of its standard error, or Ray's error.
};

struct Resources {
  int cpus = 0;
  int gpus = 0;
  int gigabytes = 0;
};

class RayLink {
 public:
  // `python` has Ray, or is the project's own and gets it. Ray's own messages
  // go to `log`.
  RayLink(Path python, std::string address, Path log);
  RayLink(const RayLink&) = delete;
  RayLink& operator=(const RayLink&) = delete;
  // Cancels the tasks that are left.
  ~RayLink();

  // Of the nodes that are alive; empty until the cluster has answered.
  const std::optional<Resources>& resources() const { return resources_; }

  void Submit(const Task& task);
  // Throws HarnessError if the cluster cannot be reached or used.
  std::optional<TaskResult> Await(Seconds wait);

 private:
  void Start();
  [[noreturn]] void Break(const std::string& reason) const;

  Path python_;
  std::string address_;
  Path log_;
  std::optional<Child> driver_;
  std::optional<Resources> resources_;
  Seconds heard_{0};
  bool may_install_ = true;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CLUSTER_RAY_LINK_H_
