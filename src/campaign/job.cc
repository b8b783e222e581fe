#include "src/campaign/job.h"

#include <algorithm>
#include <ctime>
#include <map>
#include <ranges>
#include <set>

#include "src/base/json.h"
#include "src/campaign/review.h"
#include "src/campaign/triager.h"
#include "src/search/native_lane.h"
#include "src/search/scheduler.h"
#include "src/search/traced_lane.h"
#include "src/search/tuning.h"

namespace xf {
namespace {

Seconds OwnCpuTime() {
  return Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

class Job {
 public:
  Job(const CampaignOptions& options, const JobPlan& plan, Store& store,
      const Channel& supervisor)
      : options_(options),
        plan_(plan),
        store_(store),
        supervisor_(supervisor),
        checker_(ForSearch()),
        baseline_(options.baseline, ForSearch()),
        triager_({checker_, baseline_}, store,
                 {.question = options.question,
                  .investigates_old = !options.is_gate,
                  .budgeted = !options.Repeats(),
                  .learns = options.Has("learning"),
                  .announce =
                      [this](const std::string& line) {
                        Report(true);
                        supervisor_.Send(Dump({{"note", line}}));
                      }}),
        review_({checker_, baseline_}, store, triager_,
                {plan.number, plan.jobs, options.Has("variants")}),
        random_(plan.seed) {}

  void Run() {
    Start();
    Scheduler scheduler(pipelines_, !options_.plain);
    while (made_ < plan_.programs) {
      const Pipeline* owed = Now() < plan_.deadline - tuning::kLastCall
                                 ? nullptr
                                 : OwedRound(pipelines_);
      // However long start-up has taken, what the run aims at gets a round.
      const bool has_aimed =
          hung_ || lane_->aim().empty() || aimed_ > Seconds(0);
      if (owed == nullptr && has_aimed && Now() > plan_.deadline) break;
      TakeInChanges();
      if (owed == nullptr) {
        RecheckIfDue();
        if (triager_.FinishOne()) Book("triage");
      }
      if (owed == nullptr && IsTimeToAim()) {
        AimedRound();
      } else if (const Pipeline& leader =
                     owed != nullptr ? *owed : scheduler.Neediest();
                 RunsInBulk(leader)) {
        const Seconds begun = Now();
        scheduler.Reward(leader, 0, NativeRound(leader));
        scheduler.Charge(leader, Now() - begun);
        unaimed_ += Now() - begun;
      } else {
        TracedRound(leader, lane_->Draw(leader, plan_.programs - made_),
                    scheduler);
      }
      Report(false);
    }
    while (const Pipeline* owed =
               made_ < plan_.programs ? nullptr : OwedRound(required_))
      TracedRound(*owed, lane_->sweeper().DrawSpare(), scheduler);
    // One native batch may be the whole run, and earns its share of rechecks.
    if (options_.programs) RecheckIfDue();
    while (Now() < plan_.deadline && triager_.FinishOne(/*forced=*/true))
      Book("triage");
    unchecked_faults_ = review_.End();
    Save();
    Report(true);
    if (!options_.Repeats()) lane_->SaveSupport();
  }

 private:
  CheckerOptions ForSearch() {
    CheckerOptions checker = options_.checker;
    checker.searching = !options_.plain;
    checker.job = plan_.number;
    checker.deadline = plan_.deadline;
    checker.heartbeat = [this] {
      if (Now() < beaten_ + tuning::kReportEvery) return;
      beaten_ = Now();
      supervisor_.Send(Dump({{"waiting", true}}));
    };
    return checker;
  }

  void Save() {
    saved_ = Now();
    triager_.SaveHits();
    lane_->sweeper().Save();
  }

  // If the job dies before its next report, the programs `under_way` are lost.
  void Report(bool now, const PipelineCounts& under_way = {}) {
    // The sweep counts a case as done once it is drawn.
    if (under_way.empty() && Now() > saved_ + tuning::kSaveEvery) Save();
    if (now || Now() > reported_ + tuning::kReportEvery) {
      reported_ = Now();
      Record record = std::exchange(triager_.record(), {});
      record.pipelines = tally_.pipelines;
      record.pipelines += tally_.sweep;
      tally_.cpu["harness"] +=
          (OwnCpuTime() - std::exchange(own_cpu_, OwnCpuTime())).count();
      if (has_worker_)
        tally_.cpu["worker"] += checker_.worker().TakeCpuTime().count();
      if (has_worker_ && baseline_.given()) {
        Worker& worker = baseline_.checker().worker();
        tally_.cpu["baseline"] += worker.TakeCpuTime().count();
        worker.TakeLines();  // They guide nothing.
      }
      supervisor_.Send(Dump({{"record", RecordJson(record)},
                             {"under_way", CountsJson(under_way)},
                             {"unchecked_faults", unchecked_faults_},
                             {"tally", TallyJson(std::exchange(tally_, {}))},
                             {"aim", ReachJson(lane_->aim().TakeReach())},
                             {"news", triager_.TakeNews()}}));
    }
  }

  // Books the time since the last call to an activity, and returns it.
  Seconds Book(const std::string& activity) {
    const Seconds spent = Now() - std::exchange(booked_, Now());
    tally_.seconds[activity] += spent.count();
    return spent;
  }

  // With a count of programs, a bulk batch would leave none for the others.
  bool RunsInBulk(const Pipeline& pipeline) {
    return checker_.RunsInProcess(pipeline) &&
           (!options_.programs || pipelines_.size() == 1);
  }

  void ShowProgress() const { supervisor_.Send(Dump({{"progress", true}})); }

  // A run must not be inconclusive for lack of time or of programs, so each of
  // the job's share of the pipelines gets rounds until it has compared
  // something. After a hang those could take any time.
  const Pipeline* OwedRound(const Pipelines& pipelines) {
    for (size_t i = plan_.number; i < pipelines.size() && !hung_;
         i += plan_.jobs) {
      const Pipeline* pipeline = pipelines[i];
      if (!compared_.contains(pipeline->name) &&
          last_rounds_[pipeline]++ < tuning::kLastRounds)
        return pipeline;
    }
    return nullptr;
  }

  void Start() {
    std::map<std::string, std::string> skipped;
    std::map<std::string, std::string> uncompared;
    std::vector<std::string> required;
    for (const Pipeline* pipeline : options_.checker.pipelines) {
      std::string reason = checker_.Unavailable(*pipeline);
      ShowProgress();
      const bool is_required =
          options_.checker.named || baseline_.Runs(*pipeline);
      if (is_required) required.push_back(pipeline->name);
      if (!reason.empty()) {
        skipped.emplace(pipeline->name, std::move(reason));
        continue;
      }
      if (baseline_.given() && !baseline_.Runs(*pipeline))
        uncompared.emplace(pipeline->name,
                           baseline_.checker().Unavailable(*pipeline));
      pipelines_.push_back(pipeline);
      if (is_required) required_.push_back(pipeline);
      has_worker_ = has_worker_ || !checker_.RunsInProcess(*pipeline);
      tally_.pipelines[pipeline->name];
    }
    std::ranges::sort(pipelines_);
    supervisor_.Send(Dump({{"versions", checker_.versions()},
                           {"skipped", skipped},
                           {"baseline", baseline_.versions()},
                           {"uncompared", uncompared},
                           {"required", required}}));
    checker_.RequireAvailable();
    if (pipelines_.empty())
      throw HarnessError("no selected pipeline can run: " +
                         skipped.begin()->second);
    for (const Pipeline* pipeline : pipelines_) {
      checker_.RequireHealthy(*pipeline);
      ShowProgress();
    }
    baseline_.RequireHealthy(pipelines_);
    if (const std::string shared =
            plan_.number == 0 ? baseline_.SharedWith(checker_) : "";
        !shared.empty())
      supervisor_.Send(Dump({{"shared", shared}}));
    ShowProgress();
    lane_.emplace(options_, Builds{checker_, baseline_}, store_.faults(),
                  pipelines_,
                  Stripe{static_cast<size_t>(plan_.number),
                         static_cast<size_t>(plan_.jobs)},
                  random_);
    if (!options_.Repeats()) lane_->LoadSupport();
    Book("start");
    Report(true);
    review_.Begin(pipelines_, lane_->corpus(), plan_.deadline);
    Book("known");
    review_.TakeUp(plan_.backlog, plan_.deadline);
    Book("triage");
    started_ = Now();
  }

  void TakeInChanges() {
    if (!options_.Repeats() && Now() > shared_ + tuning::kShareSupportEvery) {
      lane_->SaveSupport();
      shared_ = Now();
    }
    store_.Refresh();
    if (std::exchange(revision_, store_.revision()) != store_.revision())
      lane_->AvoidErrors();
  }

  // Rechecks are spread out, so that a short campaign still fuzzes.
  void RecheckIfDue() {
    Book("generate");
    const double share = baseline_.given() ? tuning::kRecheckShareWithBaseline
                                           : tuning::kRecheckShare;
    const auto due = [&] {
      return options_.Repeats()
                 ? rechecked_ <= static_cast<double>(made_) * share
                 : rechecking_ <= (Now() - started_) * share;
    };
    for (; options_.Has("rechecks") && !review_.Done() && due(); ++rechecked_) {
      review_.Step();
      rechecking_ += Book("known");
    }
  }

  Triager::Handled Triage(const Difference& difference) {
    const Triager::Handled handled = triager_.Handle(difference);
    Book(handled.ending == Ending::kKnown ? "known" : "triage");
    Report(false);
    return handled;
  }

  void Count(const Tally& tally) {
    made_ += tally.programs;
    tally_ += tally;
    for (const PipelineCounts* all : {&tally.pipelines, &tally.sweep}) {
      triager_.NotePrograms(*all);
      for (const auto& [name, counts] : *all) {
        if (counts.compared() > 0) compared_.insert(name);
      }
    }
  }

  int NativeRound(const Pipeline& pipeline) {
    const int64_t count = std::min(batch_size_, plan_.programs - made_);
    // A fork and its first calls cost as much as some hundred programs.
    batch_size_ = std::min(batch_size_ * 2, tuning::kLargestBatch);
    const Seconds cpu_before = CpuTime();
    // On the linked LibTorch, the baseline could only give the same verdicts.
    const bool is_baseline =
        baseline_.given() && baseline_.checker().RunsInProcess(pipeline);
    const bool asks = baseline_.given() && !is_baseline;
    const bool explains =
        !options_.is_gate || options_.question == Question::kNew;
    NativeBatch batch =
        RunNativeBatch(random_.Next(), count, checker_.options(),
                       explains ? &store_.faults() : nullptr, asks);
    const double cpu = (CpuTime() - cpu_before).count();
    tally_.cpu["native"] += cpu;
    tally_.pipelines[pipeline.name].seconds += cpu;
    if (batch.tally.invalid > 0 && !is_baseline)
      triager_.record().interruptions.emplace(kLibTorchCrashed);
    if (batch.tally.pipelines.at(pipeline.name).checked == 0)
      checker_.RequireHealthy(pipeline);
    Book("check");
    std::vector<const Difference*> open;
    for (auto& [difference, fault] : batch.failed) {
      auto& [program, _, verdict, against] = difference;
      against = is_baseline ? BaselineResult{Change::kNone, verdict}
                            : baseline_.Compare(program, pipeline, verdict);
      Report(false);
      if (!IsFault(verdict, against) ||
          (!fault.empty() && triager_.CountHit(fault, difference)))
        continue;
      triager_.Note(difference);
      open.push_back(&difference);
    }
    Count(batch.tally);
    Book("known");
    return static_cast<int>(
        std::ranges::count_if(open, [&](const Difference* difference) {
          return Triage(*difference).is_new;
        }));
  }

  bool IsTimeToAim() {
    if (lane_->aim().empty()) return false;
    return options_.programs
               ? random_.Chance(tuning::kShareOfAim)
               : aimed_ <= (aimed_ + unaimed_) * tuning::kShareOfAim;
  }

  TracedLane::Round Check(std::span<const Candidate> programs,
                          const Pipeline& leader, const Pipelines& route) {
    PipelineCounts under_way;
    for (const Pipeline* pipeline : route)
      under_way[pipeline->name].sent = std::ssize(programs);
    Report(true, under_way);
    return lane_->Check(programs, leader, route);
  }

  // It has a share of its own, so the scheduler is charged with none of it.
  void AimedRound() {
    const Pipeline& leader = lane_->aim().Choose(random_);
    const std::vector<Candidate> programs =
        lane_->DrawAimed(leader, plan_.programs - made_);
    const Seconds generating = Book("generate");
    const TracedLane::Round round =
        Check(programs, leader, RouteOf(leader, programs, nullptr));
    const Seconds cost = generating + Book("check");
    aimed_ += cost;
    Count(round, programs, cost);
    bool found = false;
    for (const Difference& difference : round.differences)
      found = Triage(difference).is_new || found;
    lane_->aim().Charge(options_.Repeats() ? Seconds(leader.seconds) : cost,
                        found);
  }

  void Count(const TracedLane::Round& round,
             std::span<const Candidate> programs, Seconds cost) {
    for (const Difference& difference : round.differences)
      triager_.Note(difference);
    hung_ = hung_ || round.hung;
    Count(round.tally);
    lane_->sweeper().Charge(*round.leader, cost,
                            programs[0].number.has_value());
    Report(true);
  }

  static bool Joins(const Pipeline& pipeline, const Pipeline& leader) {
    const Pipeline* each = &leader;
    while (each != nullptr && each != &pipeline) each = each->after;
    return each == nullptr;
  }

  // The pipelines that the leader starts from cost little, since they run
  // anyway. Others join only if there is a scheduler to give them room.
  Pipelines RouteOf(const Pipeline& leader, std::span<const Candidate> programs,
                    const Scheduler* scheduler) {
    Pipelines route;
    std::ranges::copy_if(
        pipelines_, std::back_inserter(route), [&](const Pipeline* pipeline) {
          if (options_.plain) return pipeline == &leader;
          return !Joins(*pipeline, leader) ||
                 (scheduler != nullptr && !RunsInBulk(*pipeline) &&
                  scheduler->HasRoom(*pipeline) &&
                  lane_->Takes(*pipeline, leader, programs));
        });
    return route;
  }

  void TracedRound(const Pipeline& leader, std::span<const Candidate> programs,
                   Scheduler& scheduler) {
    const auto joins = [&](const Pipeline* each) {
      return Joins(*each, leader);
    };
    const Pipelines route = RouteOf(leader, programs, &scheduler);
    const Seconds generating = Book("generate");
    TracedLane::Round round = Check(programs, leader, route);
    const Seconds checking = Book("check");
    unaimed_ += generating + checking;
    Count(round, programs, generating + checking);

    // The leader pays for the stages that it needs, and the others for their
    // own. CPU time misses a compiler's, so it only divides the round's time.
    Seconds cpu{1e-6};
    for (const auto& [pipeline, cost] : round.costs) cpu += cost;
    const auto charge = [&](const Pipeline& pipeline, Seconds measured) {
      scheduler.Charge(pipeline,
                       options_.Repeats()
                           ? Seconds(pipeline.seconds) * programs.size()
                           : measured);
    };
    Seconds unpaid = generating + checking;
    for (const Pipeline* pipeline : route | std::views::filter(joins)) {
      const Seconds part = checking * (round.costs[pipeline] / cpu);
      charge(*pipeline, part);
      unpaid -= part;
    }
    charge(leader, unpaid);
    const bool adapts =
        options_.guided && !options_.Repeats() && options_.Has("guidance");
    if (adapts) scheduler.Reward(leader, round.new_lines, 0);
    for (const Difference& difference : round.differences) {
      // Eager has no account of its own.
      const Pipeline* pipeline =
          std::ranges::count(route, difference.pipeline) > 0
              ? difference.pipeline
              : &leader;
      const Seconds begun = Now();
      const Triager::Handled handled = Triage(difference);
      if (adapts && handled.is_new && handled.alike == 0)
        scheduler.Reward(*pipeline, 0, 1);
      if (!options_.Repeats())
        scheduler.ChargeTriage(*pipeline, Now() - begun, handled.alike);
    }
  }

  const CampaignOptions& options_;
  const JobPlan& plan_;
  Store& store_;
  const Channel& supervisor_;
  Seconds beaten_{0};
  Checker checker_;
  Baseline baseline_;
  Triager triager_;
  Review review_;
  Random random_;
  Pipelines pipelines_;
  Pipelines required_;  // Each of these has to compare something.
  std::optional<TracedLane> lane_;
  bool has_worker_ = false;
  Tally tally_;  // It starts over after each report.
  int64_t made_ = 0;
  int64_t batch_size_ = tuning::kFirstBatch;
  std::set<std::string> compared_;  // These pipelines have compared something.
  std::map<const Pipeline*, int> last_rounds_;
  bool hung_ = false;
  int64_t unchecked_faults_ = 0;
  int rechecked_ = 0;
  int revision_ = -1;
  Seconds booked_ = Now();
  Seconds started_ = Now();
  Seconds reported_ = Now();
  Seconds saved_ = Now();
  Seconds shared_ = Now();
  Seconds rechecking_{0};
  Seconds aimed_{0};
  Seconds unaimed_{0};
  Seconds own_cpu_{0};
};

}  // namespace

void RunJob(const CampaignOptions& options, const JobPlan& plan, Store& store,
            const Channel& supervisor) {
  Json last = {{"done", true}};
  try {
    Job(options, plan, store, supervisor).Run();
  } catch (const InputError& error) {
    last = {{"bad_input", error.what()}};
  } catch (const std::exception& error) {
    last = {{"broken", error.what()}};
  }
  supervisor.Send(Dump(last));
}

}  // namespace xf
