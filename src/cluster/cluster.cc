#include "src/cluster/cluster.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/campaign/campaign.h"
#include "src/campaign/lifetime.h"
#include "src/cluster/ray_link.h"
#include "src/report/progress.h"
#include "src/report/reports.h"
#include "src/search/sweep_progress.h"
#include "src/search/tuning.h"
#include "src/store/backlog.h"
#include "src/store/finding_merger.h"
#include "src/store/store.h"

namespace xf {
namespace {

namespace fs = std::filesystem;

// For the last rounds to finish their reductions and come back.
constexpr Seconds kOvertime{180};
constexpr Seconds kShortestRound{20};
constexpr Seconds kNoLimit{1e9};

// A command's own error is the last thing that it prints.
std::string ErrorOf(const TaskResult& result) {
  constexpr std::string_view kPrefix = "exportfuzz: ";
  const size_t start = result.log.rfind(kPrefix);
  return fmt::format(
      "on the node {}: {}", result.node,
      Trim(result.log.substr(
          start == std::string::npos ? 0 : start + kPrefix.size())));
}

class Coordinator {
 public:
  Coordinator(const CampaignOptions& options, const ClusterOptions& cluster,
              CampaignState& state)
      : options_(options),
        cluster_(cluster),
        state_(state),
        merger_(options.folder),
        random_(state.BeginRun(options)),
        ray_(cluster.python, cluster.address,
             ScratchOf(options.folder) / "ray.log"),
        unassigned_(options.programs) {}

  void Run() {
    while (!ray_.resources() && !Lifetime::Interrupted())
      ray_.Await(Seconds(0.25));
    deadline_ = Now() + options_.time.value_or(kNoLimit);
    state_.Save();
    for (bool unsaved = false; !Lifetime::Interrupted();) {
      while (std::ssize(running_) < Shards() && IsWorthARound()) Launch();
      if (running_.empty()) return;
      if (Now() > deadline_ + kOvertime) {
        if (rounds_ == 0)
          throw HarnessError("Ray at " + cluster_.address +
                             " finished no task in time");
        return NoteMissing("it did not come back in time");
      }
      const std::optional<TaskResult> result = ray_.Await(Seconds(0.25));
      if (result) Finish(*result);
      progress_.Update(fmt::format("{}; {} shards, {} rounds",
                                   state_.Status(options_, news_),
                                   running_.size(), rounds_));
      // Rounds end in bursts, and one save after each burst is enough.
      if (std::exchange(unsaved, result.has_value()) && !result) state_.Save();
    }
  }

 private:
  bool NeedsGpu() const { return options_.checker.device == Device::kCuda; }
  void NoteMissing(const std::string& why) {
    const std::string sentence = fmt::format(
        "A round of a shard is missing ({}), so run the campaign again.",
        OneLine(why, 200));
    progress_.Note(sentence);
    state_.summary().record.interruptions.insert(sentence);
  }
  Path Inbox(int64_t task) const {
    return fs::absolute(ScratchOf(options_.folder)) / std::to_string(task);
  }

  int Shards() const {
    if (cluster_.shards) return *cluster_.shards;
    const Resources has = ray_.resources().value_or(Resources());
    const int fit = NeedsGpu() ? std::min(has.cpus, has.gpus) : has.cpus;
    if (fit == 0 && launched_ == 0) {
      throw InputError(fmt::format(
          "Ray at {} has no {}; if it adds nodes on demand, give --jobs",
          cluster_.address, NeedsGpu() ? "GPU" : "CPU"));
    }
    return std::max(1, std::min(fit, has.gigabytes / kGigabytesPerJob));
  }

  bool IsWorthARound() const {
    return unassigned_ != 0 && !out_of_time_ &&
           (rounds_ == 0 ? Now() < deadline_
                         : deadline_ - Now() >
                               std::min(cluster_.round / 4, kShortestRound));
  }

  void Launch() {
    const Seconds left = deadline_ - Now();
    Task task{.number = ++launched_,
              .arguments = {"run", "--jobs", "1", "--out", "out"},
              .time = left < cluster_.round * 1.5 ? left : cluster_.round,
              .time_left = left,
              .gpus = NeedsGpu() ? 1 : 0,
              .send = {{"out/findings", options_.folder / "findings"},
                       {"out/corpus", options_.folder / "corpus"},
                       {SweepProgress::FolderOf("out"),
                        SweepProgress::FolderOf(options_.folder)}},
              .fetch = {"out"},
              .into = Inbox(launched_)};
    const auto add = [&](const std::vector<std::string>& words) {
      task.arguments.insert(task.arguments.end(), words.begin(), words.end());
    };
    add(cluster_.flags);
    // One shard at a time examines what is pending.
    if (const Backlog backlog(options_.folder);
        !running_.contains(examiner_) && !backlog.Files().empty()) {
      task.send[Backlog("out").folder()] = backlog.folder();
      examiner_ = task.number;
    }
    task.send.insert(cluster_.files.begin(), cluster_.files.end());
    for (size_t i = 0; i < options_.known.size(); ++i) {
      // A node has the built-in list, and must not take it for the user's.
      if (options_.known[i] == ShippedList() ||
          !std::ranges::any_of(
              ListFolder(options_.known[i]),
              [](const Path& entry) { return fs::is_directory(entry); }))
        continue;
      task.send[fmt::format("known{}", i)] = options_.known[i];
      add({"--known", fmt::format("known{}", i)});
    }
    if (options_.seed) add({"--seed", std::to_string(random_.Next())});
    size_t number = 0;
    while (std::ranges::count(shard_numbers_ | std::views::values, number) > 0)
      ++number;
    shard_numbers_[task.number] = number;
    add({"--shard",
         fmt::format("{}/{}", number, std::max<size_t>(number + 1, Shards()))});
    int64_t share = 0;
    if (unassigned_) {
      share = ((*unassigned_ - 1) / (Shards() - std::ssize(running_))) + 1;
      *unassigned_ -= share;
      add({"--programs", std::to_string(share)});
    }
    running_[task.number] = share;
    ray_.Submit(task);
  }

  void Finish(const TaskResult& result) {
    const int64_t share = running_.extract(result.number).mapped();
    shard_numbers_.erase(result.number);
    const std::optional<Summary> theirs = TakeIn(result.number);
    const int64_t made = theirs ? theirs->tally.programs : 0;
    fs::remove_all(Inbox(result.number));
    if (unassigned_) *unassigned_ += std::max<int64_t>(0, share - made);
    if (result.exit == 2) throw InputError(ErrorOf(result));
    // A shard that is a gate exits with its own outcome.
    if (result.exit > 0 && !(theirs && theirs->ended && theirs->broken.empty()))
      throw HarnessError(ErrorOf(result));
    if (result.how == TaskResult::How::kLate) {
      out_of_time_ = true;
      if (rounds_ == 0 && running_.empty())
        throw HarnessError("Ray at " + cluster_.address +
                           " started no task in time, or its clocks are ahead");
    } else if (result.how == TaskResult::How::kLost || result.exit < 0) {
      const std::string reason =
          result.exit < 0
              ? SignalName(-result.exit) + " on the node " + result.node
              : result.log;
      if (++losses_ > tuning::kPatience + Shards())
        throw HarnessError("a round was lost: " + reason);
      NoteMissing(reason);
    } else {
      ++rounds_;
      losses_ = 0;
    }
  }

  std::optional<Summary> TakeIn(int64_t task) {
    const Path shard = Inbox(task) / "out";
    if (!fs::exists(shard / "summary.json")) return std::nullopt;
    const Summary theirs = ReadSummary(shard / "summary.json");
    // A round that began after something was settled has met that anew.
    std::erase_if(settled_, [&](const auto& entry) {
      return entry.second < task && HoldsUnsettled(shard, entry.first);
    });
    Hits hits;
    for (const auto& [id, run] : ReadRunRecords(shard)) {
      hits = run.hits;
      for (const std::string& name : run.settled) settled_[name] = launched_;
    }
    for (const Located& finding : LocateFindings(shard)) {
      if (!merger_.Add(finding, hits[finding.fault.id]).is_new) continue;
      progress_.Note("found: " + finding.fault.title);
      ++news_;
    }
    merger_.AddCorpusOf(shard);
    SweepProgress::Merge(shard, options_.folder);
    state_.Count(theirs.tally);
    Backlog(options_.folder).AddThoseOf(shard);
    // Another shard may have had its own copy of what this one has settled.
    const auto names = std::views::keys(settled_);
    if (state_.Drop({names.begin(), names.end()}))
      merger_ = FindingMerger(options_.folder);
    state_.NoteRun(theirs, std::identity());
    Record record = theirs.record;
    record.shards.clear();  // Those only share out the sweep among the rounds.
    state_.summary().record += record;
    if (!theirs.versions.empty()) {
      state_.summary().versions = theirs.versions;
      state_.summary().skipped = theirs.skipped;
    }
    return theirs;
  }

  const CampaignOptions& options_;
  const ClusterOptions& cluster_;
  CampaignState& state_;
  FindingMerger merger_;
  Random random_;
  RayLink ray_;
  Progress progress_;
  std::optional<int64_t> unassigned_;   // Programs, if they are limited.
  std::map<int64_t, int64_t> running_;  // Each task's share of them.
  std::map<int64_t, size_t>
      shard_numbers_;  // Each task has its own of the sweep.
  Seconds deadline_{0};
  bool out_of_time_ = false;
  int64_t launched_ = 0;
  int64_t examiner_ = 0;  // This task was the last to be sent the backlog.
  // Each name has the number of the last task that began before it was settled.
  std::map<std::string, int64_t> settled_;
  int rounds_ = 0;
  int losses_ = 0;  // In a row.
  int news_ = 0;
};

}  // namespace

CampaignResult RunOnCluster(const CampaignOptions& options,
                            const ClusterOptions& cluster) {
  const Lifetime lifetime;
  const Seconds begun = Now();
  CampaignState state(options.folder);
  try {
    // Marks the findings as known or not, by today's lists.
    Store(options.folder, KnownFaults::Load(options.known)).BeginRun();
    Coordinator(options, cluster, state).Run();
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    // SIGTERM to the whole group ends the driver too.
    if (!Lifetime::Interrupted()) state.summary().broken = error.what();
  }
  if (Lifetime::Interrupted())
    state.summary().record.interruptions.insert(StoppedAfter(Now() - begun));
  return state.Close(WriteReports);
}

}  // namespace xf
