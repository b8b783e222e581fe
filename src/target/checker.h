// Sends a program or a module down pipelines, and gives the oracle's verdicts.

#ifndef EXPORTFUZZ_SRC_TARGET_CHECKER_H_
#define EXPORTFUZZ_SRC_TARGET_CHECKER_H_

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/eval/evaluate.h"
#include "src/oracle/compare.h"
#include "src/target/worker.h"

namespace xf {

class Spool;

struct CheckerOptions {
  // If it is empty, the interpreter whose LibTorch was linked runs.
  Path python;
  Path peer = {};  // The interpreter that it is compared with, if any.
  Device device = Device::kCpu;
  Pipelines pipelines;  // Their ancestors can be run too.
  bool named = false;   // Whether the user chose them, and so needs each.
  // It limits one stage; the default follows the pipeline's cost.
  std::optional<Seconds> timeout;
  // Toward this moment the timeouts shrink, so that no hang outlasts it by
  // much.
  Seconds deadline = Seconds::max();
  size_t memory_limit_mb = 4096;
  // Only such a worker reports the lines that it reaches, and screens.
  bool searching = false;
  // What a pipeline lacks may be installed, if the interpreter is ours.
  bool may_install = true;
  Heartbeat heartbeat = [] {};
  std::optional<int> job;    // Jobs share out the GPUs by their numbers.
  std::optional<int> calls;  // By default a program gets 2, and a module 4.
  Tolerance tolerance = {};  // It is for users' modules.
};

struct Result {
  const Pipeline* pipeline = nullptr;
  Verdict verdict;
  Seconds cost{0};
  std::string graph;  // These two only when explaining.
  std::optional<Divergence> divergence;
  Step step;  // Unless blame was asked for, it is at most where a failure came.
  std::vector<size_t> mistyped;  // These two are as in PipelineRun.
  std::vector<size_t> reached;
  // Each program of a pack has its own verdict, if they can be told apart.
  std::vector<Verdict> parts = {};
};

struct Checked {
  std::optional<std::string> invalid;  // Why it fails in the target's eager.
  // They are in the order asked, unless it is invalid.
  std::vector<Result> results;
  std::optional<Failure> failure;  // What `invalid` describes, if it ran.
  // This is eager's own verdict, if that is what makes it invalid.
  std::optional<Verdict> of_eager = std::nullopt;
  std::string outline = {};  // It is as in CheckReply.
  Lines lines = {};          // The worker has run these for the first time.

  // What was asked for or, if eager has failed on a valid program, a result of
  // `eager` that differs and then the others, skipped.
  std::vector<Result> WithEager(const Pipelines& asked) &&;
};

enum class Effort : uint8_t {
  kHasty,   // A short timeout, for the many candidates of a hang.
  kScreen,  // The worker takes shortcuts, so a difference has to be confirmed.
  kNormal,
  kExplain,
};

// Every run of a hang costs a whole timeout.
inline Effort EffortFor(Kind kind, Effort otherwise = Effort::kNormal) {
  return kind == Kind::kHang ? Effort::kHasty : otherwise;
}

// Unit tests of scheduling and triage put a stand-in behind the virtual
// methods.
class Checker {
 public:
  // Starts no process until one is needed.
  explicit Checker(CheckerOptions options);
  virtual ~Checker() = default;

  const CheckerOptions& options() const { return options_; }
  Device device() const { return options_.device; }

  // Returns the options of a worker that prepares no pipeline.
  WorkerOptions BareWorker();
  // Throws InputError if the device under test cannot be used.
  Worker& worker();
  // Returns the versions of what really runs the selected pipelines.
  virtual Versions versions();
  // Why the pipeline cannot run here; empty if it can.
  virtual std::string Unavailable(const Pipeline& pipeline);
  // Throws HarnessError if a pipeline that the user named cannot run, or if a
  // package that one needs is installed and fails to import.
  void RequireAvailable();
  // Whether the pipeline runs .xf programs on the linked LibTorch, and not in
  // the worker. The two routes differ a little, so a peer takes the same one.
  bool RunsInProcess(const Pipeline& pipeline);
  // Forgets whatever earlier programs have left in the worker. One on a GPU
  // stays as it is, since its successor would need a new context.
  void Refresh();

  // `evaluation` is that of `program`, and valid. The programs of a pack have
  // as many outputs as its `parts` say.
  virtual Checked Check(const Program& program, const Evaluation& evaluation,
                        const Pipelines& pipelines,
                        Effort effort = Effort::kNormal,
                        std::span<const size_t> parts = {});
  // On one pipeline; `skipped` if the program is invalid, or if it fails in
  // eager and the pipeline is another.
  Result CheckOne(const Program& program, const Pipeline& pipeline,
                  Effort effort = Effort::kNormal);
  // Explains a difference of this kind, and finds the step at fault for it.
  virtual Result Blame(const Program& program, const Pipeline& pipeline,
                       Kind kind);
  // Judges the worker's reply. A user's module comes with a spool, and is
  // compared within the tolerance. A printed one comes with its program.
  Checked Ask(CheckRequest request, Spool* spool = nullptr,
              const Program* program = nullptr);

  // What is wrong, if the pipeline fails a trivial program or its oracle
  // misses a falsified observation; empty if it is healthy.
  virtual std::string SelfTest(const Pipeline& pipeline);
  // Throws HarnessError unless the pipeline passes that test, at the latest in
  // a fresh worker.
  void RequireHealthy(const Pipeline& pipeline);

  // Returns a script that fails as the program does. A `brief` one is as short
  // as will show that, and making it runs the program.
  virtual std::string Repro(const Program& program, const Pipeline& pipeline,
                            Kind kind, const std::string& detail, bool brief);
  // Returns the script's output if it fails in a fresh worker.
  virtual std::optional<std::string> ScriptFailure(const Path& script,
                                                   Seconds timeout);
  // Describes the machine and the packages, as PyTorch's reports need it.
  virtual std::string Environment();

  // What its checks would have cost by the pipelines' declarations. Unlike a
  // clock's, this time is the same on any machine.
  Seconds nominal_time() const { return nominal_time_; }
  // One stage has this long, for a program of so many statements.
  Seconds Timeout(const Pipelines& pipelines, Effort effort = Effort::kNormal,
                  size_t statements = 0) const;

 private:
  bool SharesLibTorch();
  // Asks the worker, and notes how long each pipeline took.
  CheckReply Timed(const CheckRequest& request);
  // Returns what ends a check before any pipeline is judged, if anything does.
  std::optional<Checked> JudgeEager(const CheckRequest& request,
                                    const CheckReply& reply,
                                    const Program* program);
  CheckRequest RequestFor(const Program& program, const Pipelines& pipelines,
                          Effort effort);

  CheckerOptions options_;
  std::optional<Worker> worker_;
  std::optional<std::string> environment_;
  std::optional<bool> shares_libtorch_;
  std::optional<bool> peer_shares_libtorch_;
  Seconds nominal_time_{0};
  // Each pipeline has taken at most this long to answer.
  std::map<const Pipeline*, Seconds> slowest_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TARGET_CHECKER_H_
