#include "src/cluster/ray_link.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <chrono>

#include "src/base/data.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/target/interpreter.h"

namespace xf {
namespace {

// Left alone, Ray tries a wrong address for a quarter of an hour.
constexpr Seconds kConnectTimeout{90};
// The driver counts the nodes every few seconds.
constexpr Seconds kSilenceTimeout{600};
constexpr Seconds kGoodbye{5};

}  // namespace

RayLink::RayLink(Path python, std::string address, Path log)
    : python_(std::move(python)),
      address_(std::move(address)),
      log_(std::move(log)) {
  Start();
}

RayLink::~RayLink() {
  Channel& channel = driver_->channel();
  shutdown(channel.fd(), SHUT_WR);
  for (const Seconds end = Now() + kGoodbye;
       resources_ && !channel.ended() && Now() < end;)
    channel.Receive(end - Now());
}

void RayLink::Start() {
  WriteFile(log_, "");
  heard_ = Now();
  driver_.emplace([&](Channel& channel) {
    const int log = open(log_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    Exec({python_, DataPath("src/cluster/ray_driver.py"),
          std::to_string(dup(channel.fd())), address_});
    std::perror(python_.c_str());
    return 127;
  });
}

void RayLink::Break(const std::string& reason) const {
  const std::vector<std::string> said = Split(ReadFile(log_), '\n');
  throw HarnessError(fmt::format(
      "Ray at {}: {}{}", address_, reason,
      said.empty() ? "" : "\nIts last words: " + OneLine(said.back(), 400)));
}

void RayLink::Submit(const Task& task) {
  // A node that is set up like this machine runs this very build.
  const std::vector<std::vector<std::string>> programs = {OwnCommand(),
                                                          {"exportfuzz"}};
  const std::chrono::duration<double> now =
      std::chrono::system_clock::now().time_since_epoch();
  driver_->channel().Send(Dump({{"task", task.number},
                                {"programs", programs},
                                {"arguments", task.arguments},
                                {"seconds", task.time.count()},
                                {"until", (now + task.time_left).count()},
                                {"gpus", task.gpus},
                                {"send", task.send},
                                {"fetch", task.fetch},
                                {"into", task.into}}));
}

std::optional<TaskResult> RayLink::Await(Seconds wait) {
  const std::optional<std::string> line = driver_->channel().Receive(wait);
  if (!line) {
    if (driver_->channel().ended()) Break("the connection has ended");
    if (const Seconds limit = resources_ ? kSilenceTimeout : kConnectTimeout;
        Now() - heard_ > limit)
      Break(fmt::format("no answer for {:g} s", limit.count()));
    return std::nullopt;
  }
  heard_ = Now();
  const Json message = Json::parse(*line);
  const std::string event = message.at("event");
  if (event == "broken") Break(TextAt(message, "log"));
  if (event == "missing") {
    Break(
        fmt::format("the node {} has neither {} nor an exportfuzz on its PATH; "
                    "install it there",
                    TextAt(message, "node"), OwnCommand()[0]));
  }
  if (event == "no_ray") {
    if (!std::exchange(may_install_, false) ||
        !InstallIfOwn(python_, {"ray[client]"}, [] {}))
      throw InputError(
          python_.string() +
          " has no Ray; install it there, or name another with --ray-python");
    Start();
    return std::nullopt;
  }
  if (event == "cluster") {
    resources_ = {message.at("CPU"), message.at("GPU"),
                  static_cast<int>(message.at("memory").get<int64_t>() >> 30)};
    return std::nullopt;
  }
  using How = TaskResult::How;
  TaskResult result{.number = message.at("task"),
                    .node = TextAt(message, "node"),
                    .exit = message.value("exit", 0),
                    .log = TextAt(message, "log")};
  if (event != "ran") result.how = event == "late" ? How::kLate : How::kLost;
  return result;
}

}  // namespace xf
