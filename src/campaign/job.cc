#include "src/campaign/job.h"

#include <algorithm>
#include <ctime>
#include <ranges>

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
                 plan.deadline + tuning::kTriageGrace, !options.Repeats(),
                 [this](const std::string& line) {
                   supervisor_.Send(Dump({{"note", line}}));
                 }),
        review_({checker_, baseline_}, store, triager_,
                {plan.number, plan.jobs}),
        random_(plan.seed) {}

  void Run() {
    Start();
    Scheduler scheduler(pipelines_, !options_.plain);
    while (made_ < plan_.programs &&
           (Now() < plan_.deadline || !scheduler.EachHasRun())) {
      TakeInChanges();
      RecheckIfDue();
      if (triager_.FinishOne()) Book("triage");
      if (IsTimeToAim(scheduler)) {
        AimedRound();
      } else if (const Pipeline& leader = scheduler.Neediest();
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
    // One native batch may be the whole run, and earns its share of rechecks.
    if (options_.programs) RecheckIfDue();
    while (Now() - tuning::kTriageGrace / 4 < plan_.deadline &&
           triager_.FinishOne(/*forced=*/true))
      Book("triage");
    review_.End();
    Report(true);
    if (!options_.Repeats()) lane_->SaveSupport();
  }

 private:
  CheckerOptions ForSearch() {
    CheckerOptions checker = options_.checker;
    checker.searching = !options_.plain;
    checker.job = plan_.number;
    checker.heartbeat = [this] {
      if (Now() < beaten_ + tuning::kReportEvery) return;
      beaten_ = Now();
      supervisor_.Send(Dump({{"waiting", true}}));
    };
    return checker;
  }

  void Report(bool last) {
    if (last || Now() > saved_ + tuning::kSaveEvery) {
      saved_ = Now();
      triager_.SaveHits();
      lane_->sweeper().Save();
    }
    if (last || Now() > reported_ + tuning::kReportEvery) {
      reported_ = Now();
      tally_.cpu["harness"] +=
          (OwnCpuTime() - std::exchange(own_cpu_, OwnCpuTime())).count();
      if (has_worker_)
        tally_.cpu["worker"] += checker_.worker().TakeCpuTime().count();
      if (has_worker_ && baseline_.given()) {
        Worker& worker = baseline_.checker().worker();
        tally_.cpu["baseline"] += worker.TakeCpuTime().count();
        worker.TakeLines();  // They guide nothing.
      }
      supervisor_.Send(Dump({{"unexamined", triager_.TakeUnexamined()},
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
  bool RunsInBulk(const Pipeline& pipeline) const {
    return pipeline.native && (!options_.programs || pipelines_.size() == 1);
  }

  void Start() {
    std::map<std::string, std::string> skipped;
    std::map<std::string, std::string> uncompared;
    for (const Pipeline* pipeline : options_.checker.pipelines) {
      if (std::string reason = checker_.Unavailable(*pipeline);
          !reason.empty()) {
        skipped.emplace(pipeline->name, std::move(reason));
        continue;
      }
      if (baseline_.given() && !baseline_.Runs(*pipeline))
        uncompared.emplace(pipeline->name,
                           baseline_.checker().Unavailable(*pipeline));
      pipelines_.push_back(pipeline);
      has_worker_ = has_worker_ || !pipeline->native;
      tally_.pipelines[pipeline->name];
    }
    std::ranges::sort(pipelines_);
    supervisor_.Send(Dump({{"versions", checker_.versions()},
                           {"skipped", skipped},
                           {"baseline", baseline_.versions()},
                           {"uncompared", uncompared}}));
    checker_.RequireAvailable();
    if (pipelines_.empty())
      throw HarnessError("no selected pipeline can run: " +
                         skipped.begin()->second);
    for (const Pipeline* pipeline : pipelines_)
      checker_.RequireHealthy(*pipeline);
    baseline_.RequireHealthy(pipelines_);
    lane_.emplace(options_, Builds{checker_, baseline_}, store_.faults(),
                  pipelines_,
                  Stripe{static_cast<size_t>(plan_.number),
                         static_cast<size_t>(plan_.jobs)},
                  random_);
    if (!options_.Repeats()) lane_->LoadSupport();
    Book("start");
    review_.Begin(pipelines_, lane_->corpus(), plan_.deadline);
    Book("known");
    review_.TakeUp(plan_.backlog,
                   Now() + (plan_.deadline - Now()) * tuning::kBacklogShare);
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
    for (; !review_.Done() && due(); ++rechecked_) {
      review_.Step();
      rechecking_ += Book("known");
    }
  }

  Triager::Handled Triage(const Difference& difference,
                          bool affordable = true) {
    // It may take a while, and what has been counted should show meanwhile.
    Report(false);
    const Triager::Handled handled = triager_.Handle(difference, affordable);
    Book(handled.known ? "known" : "triage");
    return handled;
  }

  int NativeRound(const Pipeline& pipeline) {
    const int64_t count = std::min(batch_size_, plan_.programs - made_);
    // A fork and its first calls cost as much as some hundred programs.
    batch_size_ = std::min(batch_size_ * 2, tuning::kLargestBatch);
    const Seconds cpu_before = CpuTime();
    const NativeBatch batch = RunNativeBatch(
        random_.Next(), count, checker_.options(), store_.faults());
    const double cpu = (CpuTime() - cpu_before).count();
    tally_.cpu["native"] += cpu;
    tally_.pipelines[pipeline.name].seconds += cpu;
    made_ += batch.tally.programs;
    tally_ += batch.tally;
    native_credit_ += Book("check") * tuning::kNativeTriageShare;
    if (batch.tally.pipelines.at("functionalize").checked == 0)
      checker_.RequireHealthy(pipeline);
    for (const Difference& difference : batch.unexplained)
      triager_.Save(difference);
    triager_.CountUnexamined(
        "differences beyond the first few of a native batch",
        batch.more_unexplained);
    for (const auto& [id, hits] : batch.hits) triager_.CountHits(id, hits);
    Book("known");
    int causes = 0;
    // Differences are plentiful here, and one that is passed over comes again.
    for (const Difference& difference : batch.unexplained) {
      const Seconds begun = Now();
      if (Triage(difference, options_.Repeats() || native_credit_ >= Seconds(0))
              .is_new) {
        ++causes;
      } else {
        native_credit_ -= Now() - begun;
      }
    }
    // On the linked LibTorch, the baseline could only give the same verdicts.
    if (!baseline_.Runs(pipeline) ||
        baseline_.checker().RunsInProcess(pipeline))
      return causes;
    for (Difference settled : batch.settled) {
      settled.against =
          baseline_.Compare(settled.program, pipeline, settled.verdict);
      if (settled.against.regression() && Triage(settled).is_new) ++causes;
    }
    return causes;
  }

  // Until each pipeline has run, the end of the time does not end the run.
  bool IsTimeToAim(const Scheduler& scheduler) {
    if (lane_->aim().empty() ||
        (Now() > plan_.deadline && !scheduler.EachHasRun()))
      return false;
    return options_.programs
               ? random_.Chance(tuning::kShareOfAim)
               : aimed_ <= (aimed_ + unaimed_) * tuning::kShareOfAim;
  }

  // It has a share of its own, so the scheduler is charged with none of it.
  void AimedRound() {
    const Pipeline& leader = lane_->aim().Choose(random_);
    const std::vector<Candidate> programs =
        lane_->DrawAimed(leader, plan_.programs - made_);
    const Seconds generating = Book("generate");
    const TracedLane::Round round =
        lane_->Check(programs, leader, RouteOf(leader, programs, nullptr));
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
    made_ += round.tally.programs;
    tally_ += round.tally;
    lane_->sweeper().Charge(*round.leader, cost,
                            programs[0].number.has_value());
    for (const Difference& difference : round.differences)
      triager_.Save(difference);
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
    TracedLane::Round round = lane_->Check(programs, leader, route);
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
    const bool adapts = options_.guided && !options_.Repeats();
    if (adapts) scheduler.Reward(leader, round.new_lines, 0);
    for (const Difference& difference : round.differences) {
      const Pipeline* pipeline = difference.pipeline;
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
  std::optional<TracedLane> lane_;
  bool has_worker_ = false;
  Tally tally_;  // It starts over after each report.
  int64_t made_ = 0;
  int64_t batch_size_ = tuning::kFirstBatch;
  Seconds native_credit_{0};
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
