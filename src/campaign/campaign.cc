#include "src/campaign/campaign.h"

#include <fmt/format.h>
#include <poll.h>

#include <csignal>
#include <limits>
#include <list>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/campaign/job.h"
#include "src/campaign/lifetime.h"
#include "src/report/progress.h"
#include "src/report/reports.h"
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
        random_(state.BeginRun(options)),
        closed_(summary_.record) {}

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
    const auto backlog = Backlog(options_.folder).Entries();
    for (int number = 0; number < jobs; ++number) {
      const int64_t share =
          (total / options_.jobs) + (number < total % options_.jobs ? 1 : 0);
      JobPlan plan{
          .job = {static_cast<size_t>(number), static_cast<size_t>(jobs)},
          .programs = share,
          .deadline = deadline};
      for (size_t i = number; i < backlog.size(); i += jobs)
        plan.backlog.push_back(backlog[i]);
      Launch(jobs_.emplace_back(std::move(plan)));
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
      for (Running& job : jobs_) {
        job.silence += passed;
        if (Now() > deadline) job.overtime += passed;
      }
      jobs_.remove_if([&](Running& job) {
        const bool goes_on = Listen(job);
        if (!goes_on) Close(job);
        return !goes_on;
      });
      progress_.Update(state_.Status(options_, news_));
      if (Now() - saved < tuning::kSaveEvery) continue;
      saved = Now();
      TakeStock();
      state_.Save();
    }
    if (Lifetime::Interrupted() && done_ < jobs)
      closed_.interruptions.insert(StoppedAfter(Now() - begun_));
    for (Running& job : jobs_) job.process.reset();
    TakeStock();
  }

 private:
  struct Running {
    explicit Running(JobPlan first) : plan(std::move(first)) {}
    JobPlan plan;
    std::optional<Child> process;
    bool has_counted = false;
    Seconds silence{0};
    Seconds overtime{0};  // It has made no progress for so long past the end.
    Record record;
    PipelineCounts under_way;
    bool is_done = false;
    int fruitless_starts = 0;
  };

  bool Stopping() const {
    return Lifetime::Interrupted() || !summary_.broken.empty();
  }

  void Launch(Running& job) {
    job.plan.seed = random_.Next();
    job.has_counted = false;
    job.silence = job.overtime = {};
    job.process.emplace([&](Channel& supervisor) {
      RunJob(options_, job.plan, store_, supervisor);
      return 0;
    });
  }

  // Only a job that is done has to have settled all that it began.
  static Record RecordOf(const Running& job) {
    Record record = job.record;
    record.pipelines += job.under_way;
    if (!job.is_done) record.Abandon();
    return record;
  }

  void Close(Running& job) {
    closed_ += RecordOf(job);
    job.record = {};
    job.under_way.clear();
  }

  // A job's own timeouts keep it near its deadline, but for those of start-up.
  Seconds MostOvertime() const {
    double cost = 0;
    for (const Pipeline* pipeline : options_.checker.pipelines)
      cost = std::max(cost, pipeline->seconds);
    return tuning::kLongestSilence + Seconds(30 * cost);
  }

  void TakeIn(Running& job, const Json& message) {
    if (const std::string shared = TextAt(message, "shared"); !shared.empty())
      progress_.Note(summary_.shared = shared);
    if (const int64_t count = message.value("unchecked_faults", 0); count > 0)
      summary_.unexamined_counted
          ["known faults and findings that there was no time to run again"] +=
          count;
    if (message.contains("versions")) {
      summary_.versions = message["versions"];
      summary_.skipped = message["skipped"];
      summary_.baseline = message["baseline"];
      summary_.uncompared = message["uncompared"];
      closed_.required = message["required"];
    }
    if (!message.contains("tally")) return;
    const Tally tally = ReadTally(message["tally"]);
    state_.Count(tally);
    summary_.AddReach(ReadReach(message.at("aim")));
    job.plan.programs -= tally.programs;
    job.record += ReadRecord(message.at("record"));
    job.under_way = ReadCounts(message.at("under_way"));
    job.has_counted = job.has_counted || tally.programs + tally.cases > 0;
    if (job.has_counted) job.fruitless_starts = 0;
    if (const std::string note = TextAt(message, "note"); !note.empty())
      progress_.Note(note);
    for (const Json& title : message.at("news")) {
      progress_.Note("found: " + title.get<std::string>());
      ++news_;
    }
  }

  // Returns false once the job is over.
  bool Listen(Running& job) {
    while (const std::optional<std::string> line =
               job.process->channel().Receive(Seconds(0))) {
      const Json message = Json::parse(*line);
      job.silence = {};
      if (message.contains("waiting")) continue;
      job.overtime = {};
      if (message.contains("bad_input"))
        throw InputError(TextAt(message, "bad_input"));
      if (message.contains("done")) {
        ++done_;
        job.is_done = true;
        return false;
      }
      if (const std::string reason = TextAt(message, "broken");
          !reason.empty()) {
        if (MayBeAKill(reason)) return Restart(job, reason);
        if (!Stopping()) summary_.broken = reason;
        return false;
      }
      TakeIn(job, message);
    }
    if (job.process->channel().ended()) {
      const int signal = job.process->Wait().signal;
      if (signal != SIGKILL && !Stopping())
        closed_.interruptions.emplace(kLibTorchCrashed);
      return Restart(job, "a job ended with " + SignalName(signal));
    }
    if (job.overtime > MostOvertime()) {
      closed_.interruptions.insert(fmt::format(
          "A job was still waiting for its target {:.0f} s after the end, so "
          "see whether `exportfuzz doctor` hangs, or give the run more time.",
          job.overtime.count()));
      return false;
    }
    if (job.silence < tuning::kLongestSilence) return true;
    return Restart(
        job, fmt::format("a job made no progress for {:g} s, and was killed",
                         tuning::kLongestSilence.count()));
  }

  // Generation runs LibTorch, which can crash, and the kernel kills processes
  // when memory runs out.
  bool Restart(Running& job, const std::string& reason) {
    if (Stopping()) return false;
    summary_.Warn(fmt::format("{:.0f} s into the run, {}.",
                              (Now() - begun_).count(), OneLine(reason, 200)));
    job.process.reset();
    Close(job);
    if (job.has_counted && Now() > job.plan.deadline) {
      closed_.interruptions.insert(
          "A job was lost too late to be replaced, so run again.");
      return false;
    }
    if (++job.fruitless_starts >= tuning::kPatience) {
      summary_.broken = reason;
      return false;
    }
    progress_.Note(OneLine(reason, 200) + "; starting another");
    // One of its differences may be what ends it, so only its first successor
    // takes them up.
    job.plan.backlog.clear();
    if (job.fruitless_starts == 1)
      job.plan.backlog = Backlog(options_.folder).Entries();
    Launch(job);
    return true;
  }

  void TakeStock() {
    summary_.record = closed_;
    for (const Running& job : jobs_) summary_.record += RecordOf(job);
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
  Record closed_;  // It has all but what the running jobs have counted.
  int done_ = 0;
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
  return state.Close(WriteReports);
}

}  // namespace xf
