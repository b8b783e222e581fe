#include "src/campaign/campaign.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <csignal>
#include <limits>
#include <list>
#include <random>

#include "src/base/json.h"
#include "src/base/random.h"
#include "src/campaign/job.h"
#include "src/campaign/tuning.h"
#include "src/report/progress.h"

namespace xf {
namespace {

// A signal handler can reach nothing but a global.
volatile std::sig_atomic_t interrupted = 0;

class Supervisor {
 public:
  explicit Supervisor(const CampaignOptions& options)
      : options_(options),
        store_(options.folder, KnownFaults::Load(options.known)),
        lock_(ClaimFolder(options.folder)) {
    if (std::filesystem::exists(SummaryFile()))
      summary_ = ReadSummary(SummaryFile());
    summary_.device = options.checker.device;
    summary_.seeds.push_back(options.seed.value_or(std::random_device()()));
    // A resumed run with the same seed must not repeat the last one's programs.
    random_ = Random(summary_.seeds.back(), summary_.seeds.size());
    store_.BeginRun();
    earlier_programs_ = summary_.tally.programs;
  }

  CampaignResult Run() && {
    const int64_t total =
        options_.programs.value_or(std::numeric_limits<int64_t>::max());
    for (int number = 0; number < options_.jobs && number < total; ++number) {
      const int64_t share =
          (total / options_.jobs) + (number < total % options_.jobs ? 1 : 0);
      Launch(jobs_.emplace_back(
          JobPlan{.number = number,
                  .programs = share,
                  .deadline = options_.time ? started_ + *options_.time
                                            : Seconds::max()}));
    }
    for (Seconds saved = Now();
         !jobs_.empty() && interrupted == 0 && summary_.broken.empty();) {
      std::vector<pollfd> channels;
      for (Running& job : jobs_)
        channels.push_back(
            {.fd = job.process->channel().fd(), .events = POLLIN});
      poll(channels.data(), channels.size(), 250);
      jobs_.remove_if([&](Running& job) { return !Listen(job); });
      progress_.Update(Status());
      if (Now() - saved < tuning::kSaveEvery) continue;
      saved = Now();
      Save();
    }
    jobs_.clear();
    std::vector<Fault> findings = Save();
    return {std::move(summary_), std::move(findings)};
  }

 private:
  struct Running {
    explicit Running(JobPlan first) : plan(first) {}
    JobPlan plan;
    std::optional<Child> process;
    int fruitless_starts = 0;
  };

  Path SummaryFile() const { return options_.folder / "summary.json"; }

  void Launch(Running& job) {
    job.plan.seed = random_.Next();
    job.process.emplace([&](Channel& supervisor) {
      RunJob(options_, job.plan, store_, supervisor);
      return 0;
    });
  }

  // False once the job is over.
  bool Listen(Running& job) {
    while (const std::optional<std::string> line =
               job.process->channel().Receive(Seconds(0))) {
      const Json message = Json::parse(*line);
      if (message.contains("bad_input"))
        throw InputError(TextAt(message, "bad_input"));
      if (message.contains("broken"))
        summary_.broken = TextAt(message, "broken");
      if (message.contains("done") || message.contains("broken")) return false;
      if (message.contains("versions")) {
        summary_.versions = message["versions"];
        summary_.skipped = message["skipped"];
        continue;
      }
      const Tally tally = ReadTally(message.at("tally"));
      summary_.tally += tally;
      job.plan.programs -= tally.programs;
      job.fruitless_starts = 0;
      for (const Json& title : message.at("news")) {
        progress_.Note("found: " + title.get<std::string>());
        ++news_;
      }
    }
    if (!job.process->channel().ended()) return true;
    // Generation runs LibTorch, which can crash.
    const std::string how = SignalName(job.process->Wait().signal);
    if (++job.fruitless_starts > tuning::kJobRestarts)
      summary_.broken = "a job keeps ending with " + how;
    if (!summary_.broken.empty() || Now() > job.plan.deadline) return false;
    progress_.Note("a job ended with " + how + "; starting another");
    Launch(job);
    return true;
  }

  std::string Status() const {
    const double elapsed = (Now() - started_).count();
    const std::string of =
        options_.time ? fmt::format(" of {:.0f}", options_.time->count()) : "";
    const int64_t programs = summary_.tally.programs - earlier_programs_;
    if (summary_.versions.empty())
      return fmt::format("[{:.0f}{} s] starting", elapsed, of);
    return fmt::format(
        "[{:.0f}{} s] {} programs ({:.1f} a second), {} new faults", elapsed,
        of, programs, static_cast<double>(programs) / elapsed, news_);
  }

  std::vector<Fault> Save() {
    store_.Refresh();
    summary_.still_present.clear();
    summary_.fixed.clear();
    for (const auto& [id, status] : store_.statuses()) {
      if (status == Store::Status::kPresent)
        summary_.still_present.push_back(id);
      if (status == Store::Status::kFixed) summary_.fixed.push_back(id);
    }
    std::vector<Fault> findings = store_.Findings();
    WriteFile(SummaryFile(), SummaryJson(summary_, findings));
    return findings;
  }

  const CampaignOptions& options_;
  Store store_;
  FileLock lock_;
  Summary summary_;
  Random random_{0};
  Progress progress_;
  std::list<Running> jobs_;
  Seconds started_ = Now();
  int64_t earlier_programs_ = 0;
  int news_ = 0;
};

}  // namespace

CampaignResult RunCampaign(const CampaignOptions& options) {
  for (const int signal : {SIGINT, SIGTERM})
    std::signal(signal, [](int) { interrupted = 1; });
  return Supervisor(options).Run();
}

}  // namespace xf
