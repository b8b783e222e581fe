#include "src/target/interpreter.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <thread>

#include "src/base/data.h"
#include "src/base/errors.h"
#include "src/base/json.h"
#include "src/base/process.h"
#include "src/base/text.h"

namespace xf {

namespace {

// The last line that the child sends before it ends, or before time is up.
std::string LastLine(Child& child, Seconds timeout,
                     const Heartbeat& heartbeat) {
  std::string last;
  for (const Seconds deadline = Now() + timeout;
       !child.channel().ended() && Now() < deadline; heartbeat()) {
    if (auto line = child.channel().Receive(kPoll)) last = *std::move(line);
  }
  return last;
}

}  // namespace

std::string LibTorchOf(const Path& python, const Heartbeat& heartbeat) {
  constexpr const char* kScript =
      "import importlib.util as u, os\n"
      "folder = os.path.dirname(u.find_spec('torch').origin)\n"
      "print(os.path.realpath(folder + '/lib/libtorch_cpu.so'))";
  Child child([&](Channel& parent) {
    dup2(parent.fd(), STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    Exec({python, "-c", kScript});
    return 127;
  });
  // The last line, since start-up hooks may print too.
  return LastLine(child, Seconds(120), heartbeat);
}

const Pipeline& DeclarePipeline(const Path& python, const std::string& spec) {
  Child child([&](Channel& parent) {
    dup2(parent.fd(), STDOUT_FILENO);
    Exec({python, DataPath("src/worker/python/main.py"), "--declare", spec});
    return 127;
  });
  const std::string line = LastLine(child, Seconds(600), [] {});
  const Json answer = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!answer.is_object())
    throw HarnessError(fmt::format("{}: {} ended or hung while loading it",
                                   spec, python.string()));
  if (answer.contains("mistake")) throw InputError(TextAt(answer, "mistake"));
  return AddPipeline(line);
}

bool InstallIfOwn(const Path& python, const std::vector<std::string>& packages,
                  const Heartbeat& heartbeat) {
  if (packages.empty() || python != OwnPython()) return false;
  const Path lock_file = python.parent_path().parent_path().string() + ".lock";
  std::optional<FileLock> lock;
  for (; !(lock = FileLock::Try(lock_file)); heartbeat())
    std::this_thread::sleep_for(kPoll);
  const std::string names = Join(packages, ", ");
  fmt::print(stderr,
             "exportfuzz: installing {} into the project's own environment\n",
             names);
  Child child([&](Channel& parent) {
    // The copy survives exec, so the channel ends when pip does.
    if (dup(parent.fd()) < 0) return 127;
    dup2(STDERR_FILENO, STDOUT_FILENO);
    std::vector<std::string> command = {python,
                                        "-I",
                                        "-m",
                                        "pip",
                                        "install",
                                        "--quiet",
                                        "--root-user-action=ignore"};
    command.insert(command.end(), packages.begin(), packages.end());
    Exec(command);
    return 127;
  });
  LastLine(child, Seconds::max(), heartbeat);
  if (const Child::Exit exit = child.Wait();
      exit.code != 0 || exit.signal != 0) {
    throw HarnessError("pip could not install " + names);
  }
  return true;
}

}  // namespace xf
