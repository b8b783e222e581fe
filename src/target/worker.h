// A Python process that drives the real PyTorch and TVM. It imports once and
// forks a child to serve, so a crash or a hang costs one program and a fork.

#ifndef EXPORTFUZZ_SRC_TARGET_WORKER_H_
#define EXPORTFUZZ_SRC_TARGET_WORKER_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "src/base/files.h"
#include "src/base/process.h"
#include "src/oracle/observation.h"
#include "src/oracle/pipeline.h"
#include "src/oracle/verdict.h"
#include "src/program/program.h"
#include "src/target/target.h"

namespace xf {

class Connection;

struct WorkerOptions {
  Path python;
  Device device = Device::kCpu;
  Pipelines pipelines;
  // Its LibTorch is the linked one, so it need not build the simulated device.
  bool load_sim = false;
  size_t memory_limit_mb = 4096;
  bool searching = false;  // It reports lines, and prepares for screening.
  Heartbeat heartbeat = [] {};
  std::optional<int>
      job;  // If it is set, the worker sees that job's GPU alone.
};

struct CheckRequest {
  std::string source;  // A Python module.
  std::string file;
  Pipelines pipelines;
  Seconds timeout{60};  // Each stage has this long.
  int calls = 2;
  bool screen = false;   // The worker may take shortcuts.
  bool explain = false;  // It asks for graphs and the first wrong node too.
  // If it is set, so is `explain`, and the step at fault for it is wanted too.
  Kind blame = Kind::kNone;
  // The programs of a pack have so many outputs each.
  std::vector<size_t> parts;
  std::string spool;  // If it is set, large tensors come through this file.
  // Set for a module that a person wrote; docs/architecture.md has the keys.
  std::map<std::string, std::string> user;
  // Called before the pipelines answer. If it throws, Refresh the worker.
  std::function<void(const EagerRun&)> on_eager;
};

struct CheckReply {
  std::optional<Failure> invalid;  // The module fails in eager.
  EagerRun eager;
  std::string outline;  // It is JSON, if a user's module was asked for one.
  std::vector<PipelineRun> runs;  // One for each pipeline, unless invalid.
  // Each run took this much CPU time, and this long.
  std::vector<Seconds> costs;
  std::vector<Seconds> waits;
};

// Throws InputError if the target cannot use the device.
void RequireDevice(const Target& target, Device device);

// Every method throws HarnessError if the worker itself is broken.
class Worker {
 public:
  explicit Worker(const WorkerOptions& options);
  ~Worker();

  const Target& target() const;
  CheckReply Check(const CheckRequest& request);
  // This changes when a file that the pipeline runs does. It is read only once.
  const std::string& Fingerprint(const Pipeline& pipeline);
  // A script that starts with the module in `source`, and fails as `detail`
  // says. A brief one is empty if so few lines cannot show the fault.
  std::string Repro(const std::string& source, const Pipeline& pipeline,
                    Kind kind, const std::string& detail, bool brief);
  // Runs the file as a script. Returns its output if it fails, crashes or
  // hangs.
  std::optional<std::string> ScriptFailure(const Path& script, Seconds timeout);
  // Returns what PyTorch's collect_env.py prints.
  std::string Environment();
  // Maps the targets' Python files, by their paths within the installation, to
  // where they are.
  std::map<std::string, std::string> Sources();
  // Returns the functions whose source differs from that of `older`.
  std::vector<TargetFunction> ChangedSince(Worker& older);
  // `focus` is "PATH" or "PATH:FUNCTION". Throws InputError if there are none.
  std::vector<TargetFunction> FunctionsAt(const std::string& focus);
  // From now on, each run says which of these it has reached. A later call may
  // change only their lines.
  void Watch(const std::vector<TargetFunction>& functions);
  // Returns, as JSON, each piece that CUDA needs and whether it is there.
  std::string CudaNeeds();
  // Forgets whatever earlier programs left in the interpreter.
  void Refresh();

  // The lines that checks have reached since the last call. Each comes once,
  // and again after a refresh.
  Lines TakeLines() { return std::exchange(lines_, {}); }
  // CPU time that checks have taken since the last call.
  Seconds TakeCpuTime() { return std::exchange(cpu_time_, {}); }

 private:
  // For a request that has one answer. Unless it `may_die`, a child that dies
  // on it is the worker's fault.
  std::map<std::string, std::string> Query(
      const std::map<std::string, std::string>& request, bool may_die = false);
  void Ask(const CheckRequest& request, CheckReply& reply, bool& killed);

  std::unique_ptr<Connection> connection_;
  std::map<const Pipeline*, std::string> fingerprints_;
  std::vector<std::tuple<std::string, int, std::vector<int>>> watched_;
  Lines lines_;
  Seconds cpu_time_{0};
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TARGET_WORKER_H_
