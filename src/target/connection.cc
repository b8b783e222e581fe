#include "src/target/connection.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <csignal>
#include <cstring>
#include <regex>

#include "src/base/data.h"
#include "src/base/scratch.h"
#include "src/base/text.h"
#include "src/target/limits.h"

namespace xf {
namespace {

constexpr Seconds kStartTimeout{600};
// The parent has this long to fork, and an idle child to accept a request. Both
// happen at once, unless the process has been stopped.
constexpr Seconds kPromptTimeout{60};
constexpr int kSubmissions = 3;
// PyTorch's and TVM's caches only grow; a new fork costs milliseconds.
constexpr size_t kGrowthBeforeRefreshMb = 300;

std::vector<std::string> Command(const WorkerOptions& options, int fd) {
  std::vector<std::string> command = {
      options.python, DataPath("src/worker/python/main.py"),
      "--fd",         std::to_string(fd),
      "--device",     std::string(kDeviceName(options.device)),
      "--pipelines",  Join(NamesOf(options.pipelines), ",")};
  for (const Pipeline* pipeline : options.pipelines) {
    if (!pipeline->file.empty())
      command.insert(command.end(), {"--pipeline-file", pipeline->file});
  }
  if (options.searching) command.emplace_back("--searching");
  if (options.job)
    command.insert(command.end(), {"--job", std::to_string(*options.job)});
  if (options.load_sim) {
    command.insert(command.end(),
                   {"--sim-library", DataPath("src/device/libsim_device.so")});
  }
  return command;
}

// Inductor's cache of compiled C++ ignores the headers, so one build could be
// given the code of another. It also grows for good.
void KeepCachesIn(const Path& folder) {
  setenv("TORCHINDUCTOR_CACHE_DIR", (folder / "inductor").c_str(), 1);
  // Triton's cache then follows Inductor's.
  unsetenv("TRITON_CACHE_DIR");
  // Precompiled headers go here, wherever the rest of the cache is.
  setenv("TMPDIR", folder.c_str(), 1);
}

Target ReadTarget(const Json& hello) {
  Target target{.python = hello.at("python"),
                .libtorch = TextAt(hello, "libtorch"),
                .sim_library = TextAt(hello, "sim_library")};
  target.versions = hello.at("packages").get<Versions>();
  target.versions["python"] = TextAt(hello, "python_version");
  target.versions["torch"] = TextAt(hello, "torch");
  if (!hello.at("tvm").is_null()) target.versions["tvm"] = TextAt(hello, "tvm");
  target.free_gpu_megabytes =
      hello.at("free_gpu_memory").get<std::vector<size_t>>();
  const Json& devices = hello.at("devices");
  for (const auto& device : devices.items()) {
    target.devices[device.key()] = TextAt(devices, device.key().c_str());
  }
  for (const auto& pipeline : hello.at("pipelines").items()) {
    target.pipelines[pipeline.key()] = TextAt(pipeline.value(), "unavailable");
    if (pipeline.value().at("broken")) target.broken.insert(pipeline.key());
    for (const Json& package : pipeline.value().at("missing_packages")) {
      target.missing_packages.push_back(package);
    }
  }
  return target;
}

// Python's faulthandler lists the innermost frame first.
std::vector<Frame> FramesInLog(const std::string& log) {
  static const std::regex kFrame(
      R"re(File ".*?-packages/([^"]+)", line (\d+) in (\S+))re");
  std::vector<Frame> frames;
  for (std::sregex_iterator it(log.begin(), log.end(), kFrame), end; it != end;
       ++it) {
    frames.push_back(
        {.file = (*it)[1], .function = (*it)[3], .line = std::stoi((*it)[2])});
  }
  return frames;
}

}  // namespace

Connection::Connection(WorkerOptions options)
    : options_(std::move(options)), log_(memfd_create("worker", MFD_CLOEXEC)) {
  fcntl(log_.get(), F_SETFL, O_APPEND);
  Start();
}

void Connection::Start() {
  const Scratch& scratch = Scratch::OfCommand();
  const Path temporary = scratch.FolderOf(options_.python.string());
  parent_.emplace([&](Channel& channel) {
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(log_.get(), STDOUT_FILENO);
    dup2(log_.get(), STDERR_FILENO);
    for (const char* name :
         {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "TVM_NUM_THREADS"})
      setenv(name, "1", 1);
    // Sets of names are listed in messages, which must not vary between runs.
    setenv("PYTHONHASHSEED", "0", 1);
    setenv("PYTHONUTF8", "1", 1);  // Messages name files in UTF-8.
    scratch.Lend();
    KeepCachesIn(temporary);
    Exec(Command(options_, dup(channel.fd())));
    std::perror(options_.python.c_str());
    return 127;
  });
  const Json hello = Receive(kStartTimeout);
  if (hello.is_null() || hello["event"] != "hello") Break("did not start");
  target_ = ReadTarget(hello);
  AwaitChild();
}

std::string Connection::Log() const {
  constexpr off_t kTail = 16000;
  const off_t size = lseek(log_.get(), 0, SEEK_END);
  std::string text(std::min(size, kTail), '\0');
  const ssize_t count =
      pread(log_.get(), text.data(), text.size(), size - std::ssize(text));
  return text.substr(0, std::max<ssize_t>(count, 0));
}

void Connection::Break(const std::string& what) const {
  const std::string log(Trim(Log()));
  throw HarnessError(fmt::format("the worker in {} {}{}{}",
                                 options_.python.string(), what,
                                 log.empty() ? "" : "\n", log));
}

Json Connection::Receive(Seconds wait) {
  for (const Seconds deadline = Now() + wait;;) {
    options_.heartbeat();
    const std::optional<std::string> line = parent_->channel().Receive(kPoll);
    if (!line && (parent_->channel().ended() || Now() >= deadline))
      return nullptr;
    if (!line) continue;
    // A child that dies in mid-message leaves a broken line.
    Json message = Json::parse(*line, nullptr, /*allow_exceptions=*/false);
    if (!message.is_object()) continue;
    if (message["event"] != "broken") return message;
    if (message.contains("mistake"))
      throw InputError(TextAt(message, "mistake"));
    if (message.contains("disk"))
      throw HarnessError("cannot write " + TextAt(message, "disk"));
    Break("is broken: " + TextAt(message, "reason"));
  }
}

void Connection::AwaitChild() {
  for (;;) {
    const Json message = Receive(kPromptTimeout);
    if (message.is_null()) Break("did not fork a child to serve");
    if (message["event"] != "ready") continue;
    child_ = message.at("pid");
    first_size_mb_ = 0;
    return;
  }
}

void Connection::Refresh() {
  kill(child_, SIGKILL);
  AwaitChild();
}

Failure Connection::Death(const Json& died, const std::string& stage) {
  Failure failure = Crash({died.at("signal"), died.at("exit")}, stage);
  failure.frames = FramesInLog(Log());
  AwaitChild();
  return failure;
}

void Connection::Submit(Json request) {
  // A child that was killed while it was idle has a successor waiting.
  for (Json news; parent_->channel().HasNews() &&
                  !(news = Receive(Seconds(0))).is_null();) {
    if (news["event"] == "died") AwaitChild();
  }
  for (int tries = 0; tries < kSubmissions; ++tries) {
    if (ftruncate(log_.get(), 0) != 0) Break("has lost its log");
    request["id"] = ++request_id_;
    parent_->channel().Send(Dump(request));
    const Json reply = Receive(kPromptTimeout);
    if (!reply.is_null() && reply.value("id", int64_t{0}) == request_id_)
      return;
    // There is no telling how much of the request is still in the socket.
    Start();
  }
  Break("does not take requests");
}

std::optional<Failure> Connection::Exchange(const Json& request,
                                            Seconds timeout,
                                            const Listener& listener) try {
  Submit(request);
  const Limits limits{timeout, options_.memory_limit_mb};
  std::string stage = "load";
  for (Seconds heard = Now();;) {
    const Json message = Receive(kPoll);
    if (message.is_null() && parent_->channel().ended()) {
      // The parent runs no program, so something outside killed it.
      Start();
      return Failure{.how = Failure::How::kCrashed,
                     .type = "lost worker",
                     .message = "the worker was killed",
                     .stage = stage};
    }
    if (message.is_null()) {
      const auto failure = Overrun(child_, Now() - heard, limits, stage);
      if (!failure) continue;
      Refresh();
      return failure;
    }
    heard = Now();
    const std::string event = message.at("event");
    if (event == "died") return Death(message, stage);
    if (message.at("id") != request_id_) Break("answered another request");
    if (event == "stage") {
      stage = message.at("name");
    } else if (event != "done") {
      listener(event, message);
    } else if (message.value("restart", false)) {
      AwaitChild();
      return std::nullopt;
    } else {
      const size_t size = ResidentMegabytes(child_);
      if (first_size_mb_ == 0) first_size_mb_ = size;
      // On a GPU it costs a new context, so only the memory limit calls for
      // one.
      const size_t most = options_.device == Device::kCuda
                              ? (first_size_mb_ + options_.memory_limit_mb) / 2
                              : first_size_mb_ + kGrowthBeforeRefreshMb;
      if (size > most) Refresh();
      return std::nullopt;
    }
  }
} catch (const Json::exception& error) {
  Break(std::string("sent a malformed message: ") + error.what());
}

}  // namespace xf
