// The life of a worker's processes: start, requests, deaths and restarts.

#ifndef EXPORTFUZZ_SRC_TARGET_CONNECTION_H_
#define EXPORTFUZZ_SRC_TARGET_CONNECTION_H_

#include <functional>
#include <optional>

#include "src/base/json.h"
#include "src/target/worker.h"

namespace xf {

class Connection {
 public:
  using Listener =
      std::function<void(const std::string& event, const Json& message)>;

  explicit Connection(WorkerOptions options);

  const Target& target() const { return target_; }

  // Sends a request and passes on its events. If the serving child dies, stays
  // silent for `timeout` or outgrows its memory, returns how, with another
  // child ready.
  std::optional<Failure> Exchange(const Json& request, Seconds timeout,
                                  const Listener& listener);

  void Refresh();

 private:
  void Start();
  [[noreturn]] void Break(const std::string& what) const;
  // Returns null if no whole message comes in time.
  Json Receive(Seconds wait);
  void AwaitChild();
  // Returns once a child has accepted the request, under a new id.
  void Submit(Json request);
  Failure Death(const Json& died, const std::string& stage);
  std::string Log() const;

  WorkerOptions options_;
  Descriptor log_;  // The standard streams, since the last request began.
  std::optional<Child> parent_;
  pid_t child_ = -1;
  int64_t request_id_ = 0;
  size_t first_size_mb_ = 0;
  Target target_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TARGET_CONNECTION_H_
