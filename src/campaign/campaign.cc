#include "src/campaign/campaign.h"

#include <fmt/format.h>
#include <poll.h>

#include <limits>
#include <list>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/campaign/job.h"
#include "src/campaign/lifetime.h"
#include "src/report/progress.h"
#include "src/search/tuning.h"
#include "src/store/backlog.h"

namespace xf {
namespace {

// A job gives up if its worker dies outside a check, as while it starts. Unless
// the worker gave a reason, the cause may lie outside, and be gone next time.
bool MayBeAKill(const std::string& reason) {
  return reason.starts_with("the worker ") && !Contains(reason, " is broken: ");
}

class Supervisor {
 public:
  Supervisor(const CampaignOptions& options, KnownFaults known,
             CampaignState& state)
      : options_(options),
        state_(state),
        summary_(state.summary()),
        store_(options.folder, std::move(known)),
        random_(state.BeginRun(options)) {}

  void Run() {
    for (const std::string& warning : summary_.warnings)
      progress_.Note(warning);
    store_.BeginRun();
    state_.Save();
    const int64_t total =
        options_.programs.value_or(std::numeric_limits<int64_t>::max());
    const Seconds deadline =
        options_.time ? Now() + *options_.time : Seconds::max();
    const int jobs = static_cast<int>(std::min<int64_t>(options_.jobs, total));
    const std::vector<Path> backlog = Backlog(options_.folder).Files();
    for (int number = 0; number < jobs; ++number) {
      const int64_t share =
          (total / options_.jobs) + (number < total % options_.jobs ? 1 : 0);
      Launch(jobs_.emplace_back(JobPlan{.number = number,
                                        .jobs = jobs,
                                        .programs = share,
                                        .deadline = deadline,
                                        .backlog = backlog}));
    }
    for (Seconds saved = Now(); !jobs_.empty() && !Stopping();) {
      std::vector<pollfd> channels;
      for (Running& job : jobs_)
        channels.push_back(
            {.fd = job.process->channel().fd(), .events = POLLIN});
      poll(channels.data(), channels.size(), 250);
      // Time in which this process did not run either, as after Ctrl-Z, is no
      // silence of the jobs.
      const Seconds passed =
          std::min(Now() - std::exchange(polled_, Now()), Seconds(1));
      for (Running& job : jobs_) job.silence += passed;
      jobs_.remove_if([&](Running& job) { return !Listen(job); });
      progress_.Update(state_.Status(options_, news_));
      if (Now() - saved < tuning::kSaveEvery) continue;
      saved = Now();
      NoteRechecks();
      state_.Save();
    }
    jobs_.clear();
    NoteRechecks();
  }

 private:
  struct Running {
    explicit Running(JobPlan first) : plan(std::move(first)) {}
    JobPlan plan;
    std::optional<Child> process;
    bool has_counted = false;
    Seconds silence{0};
    int fruitless_starts = 0;
  };

  bool Stopping() const {
    return Lifetime::Interrupted() || !summary_.broken.empty();
  }

  void Launch(Running& job) {
    job.plan.seed = random_.Next();
    job.has_counted = false;
    job.silence = {};
    job.process.emplace([&](Channel& supervisor) {
      RunJob(options_, job.plan, store_, supervisor);
      return 0;
    });
    job.plan.backlog.clear();
  }

  // Returns false once the job is over.
  bool Listen(Running& job) {
    while (const std::optional<std::string> line =
               job.process->channel().Receive(Seconds(0))) {
      const Json message = Json::parse(*line);
      job.silence = {};
      if (message.contains("waiting")) continue;
      if (message.contains("note")) {
        progress_.Note(TextAt(message, "note"));
        continue;
      }
      if (message.contains("bad_input"))
        throw InputError(TextAt(message, "bad_input"));
      if (message.contains("done")) return false;
      if (message.contains("broken")) {
        const std::string reason = TextAt(message, "broken");
        if (MayBeAKill(reason)) return Restart(job, reason);
        if (!Stopping()) summary_.broken = reason;
        return false;
      }
      if (message.contains("versions")) {
        summary_.versions = message["versions"];
        summary_.skipped = message["skipped"];
        summary_.baseline = message["baseline"];
        summary_.uncompared = message["uncompared"];
        continue;
      }
      const Tally tally = ReadTally(message.at("tally"));
      state_.Count(tally);
      summary_.AddReach(ReadReach(message.at("aim")));
      job.plan.programs -= tally.programs;
      for (const auto& entry : message.at("unexamined").items())
        summary_.unexamined_counted[entry.key()] +=
            entry.value().get<int64_t>();
      job.has_counted = true;
      job.fruitless_starts = 0;
      for (const Json& title : message.at("news")) {
        progress_.Note("found: " + title.get<std::string>());
        ++news_;
      }
    }
    if (job.process->channel().ended())
      return Restart(
          job, "a job ended with " + SignalName(job.process->Wait().signal));
    if (job.silence < tuning::kJobPatience) return true;
    return Restart(
        job, fmt::format("a job made no progress for {:g} s, and was killed",
                         tuning::kJobPatience.count()));
  }

  // Generation runs LibTorch, which can crash, and the kernel kills processes
  // when memory runs out.
  bool Restart(Running& job, const std::string& reason) {
    if (Stopping()) return false;
    summary_.Warn(fmt::format("{:.0f} s into the run, {}.",
                              (Now() - begun_).count(), OneLine(reason, 200)));
    if (job.has_counted && Now() > job.plan.deadline) return false;
    if (++job.fruitless_starts > tuning::kJobRestarts) {
      summary_.broken = reason;
      return false;
    }
    progress_.Note(OneLine(reason, 200) + "; starting another");
    Launch(job);
    return true;
  }

  void NoteRechecks() {
    store_.Refresh();
    for (const auto& [id, status] : store_.statuses()) {
      state_.NoteRecheck(id, status);
    }
  }

  const CampaignOptions& options_;
  CampaignState& state_;
  Summary& summary_;
  Store store_;
  Random random_;
  Progress progress_;
  std::list<Running> jobs_;
  int news_ = 0;
  Seconds begun_ = Now();
  Seconds polled_ = Now();
};

}  // namespace

CampaignResult RunCampaign(const CampaignOptions& options) {
  const Lifetime lifetime;
  // The lists load first, so that a bad one leaves no folder behind.
  KnownFaults known = KnownFaults::Load(options.known);
  CampaignState state(options.folder);
  try {
    Supervisor(options, std::move(known), state).Run();
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    state.summary().broken = error.what();
  }
  return state.Close();
}

}  // namespace xf
