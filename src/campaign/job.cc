#include "src/campaign/job.h"

#include <algorithm>
#include <ctime>
#include <deque>
#include <ranges>

#include "src/base/json.h"
#include "src/campaign/native_lane.h"
#include "src/campaign/scheduler.h"
#include "src/campaign/traced_lane.h"
#include "src/campaign/triage_desk.h"
#include "src/campaign/tuning.h"

namespace xf {
namespace {

Seconds OwnCpuTime() {
  return Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

CheckerOptions ForSearch(const CampaignOptions& options) {
  CheckerOptions checker = options.checker;
  checker.searching = !options.plain;
  return checker;
}

class Job {
 public:
  Job(const CampaignOptions& options, const JobPlan& plan, Store& store,
      const Channel& supervisor)
      : options_(options),
        plan_(plan),
        store_(store),
        supervisor_(supervisor),
        checker_(ForSearch(options)),
        desk_(checker_, store, plan.deadline + tuning::kTriageGrace),
        random_(plan.seed) {}

  void Run() {
    Start();
    Scheduler scheduler(pipelines_, !options_.plain);
    while (made_ < plan_.programs &&
           (Now() < plan_.deadline || !scheduler.EachHasRun())) {
      TakeInChanges();
      RecheckIfDue();
      const Pipeline& leader = scheduler.Neediest();
      if (RunsInBulk(leader)) {
        const Seconds begun = Now();
        scheduler.Reward(leader, 0, NativeRound(leader));
        scheduler.Charge(leader, Now() - begun);
      } else {
        TracedRound(leader, scheduler);
      }
      Report(false);
    }
    Report(true);
    if (!options_.Repeats()) lane_->SaveSupport();
  }

 private:
  void Report(bool last) {
    if (last || Now() > saved_ + tuning::kSaveEvery) {
      saved_ = Now();
      desk_.SaveHits();
    }
    if (last || Now() > reported_ + tuning::kReportEvery) {
      reported_ = Now();
      tally_.cpu["harness"] +=
          (OwnCpuTime() - std::exchange(own_cpu_, OwnCpuTime())).count();
      if (has_worker_)
        tally_.cpu["worker"] += checker_.worker().TakeCpuTime().count();
      supervisor_.Send(Dump({{"tally", TallyJson(std::exchange(tally_, {}))},
                             {"news", desk_.TakeNews()}}));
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
    return IsNative(pipeline) && (!options_.programs || pipelines_.size() == 1);
  }

  void Start() {
    std::map<std::string, std::string> skipped;
    for (const Pipeline* pipeline : options_.checker.pipelines) {
      if (std::string reason = checker_.Unavailable(*pipeline);
          !reason.empty()) {
        skipped.emplace(pipeline->name, std::move(reason));
        continue;
      }
      pipelines_.push_back(pipeline);
      has_worker_ = has_worker_ || !IsNative(*pipeline);
      tally_.pipelines[std::string(pipeline->name)];
    }
    std::ranges::sort(pipelines_);
    supervisor_.Send(
        Dump({{"versions", checker_.versions()}, {"skipped", skipped}}));
    if (pipelines_.empty())
      throw HarnessError("no selected pipeline can run: " +
                         skipped.begin()->second);
    for (const Pipeline* pipeline : pipelines_)
      RequireHealthy(checker_, *pipeline);
    lane_.emplace(options_, checker_, store_.faults(), pipelines_, random_);
    if (!options_.Repeats()) lane_->LoadSupport();
    Book("start");
    const Store::Due due = store_.DueForRecheck(checker_.versions());
    for (const std::string& id : OwnShare(due.at_once)) {
      if (Now() < plan_.deadline) desk_.Recheck(id);
    }
    to_recheck_ = OwnShare(due.later);
    Book("known");
    started_ = Now();
  }

  std::deque<std::string> OwnShare(const std::vector<std::string>& ids) {
    std::deque<std::string> share;
    int turn = 0;
    for (const std::string& id : ids) {
      if (desk_.PipelineFor(*store_.Find(id)) != nullptr &&
          turn++ % options_.jobs == plan_.number)
        share.push_back(id);
    }
    return share;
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

  // Spread out, so that a short campaign still fuzzes.
  void RecheckIfDue() {
    Book("generate");
    const auto due = [&] {
      return options_.Repeats()
                 ? rechecked_ <=
                       static_cast<double>(made_) * tuning::kRecheckShare
                 : rechecking_ <= (Now() - started_) * tuning::kRecheckShare;
    };
    for (; !to_recheck_.empty() && due(); ++rechecked_) {
      if (!store_.statuses().contains(to_recheck_.front()))
        desk_.Recheck(to_recheck_.front());
      to_recheck_.pop_front();
      rechecking_ += Book("known");
    }
  }

  // Returns how many causes are new.
  int Triage(const Program& program, const Pipeline& pipeline,
             const Verdict& verdict) {
    // It may take a while, and what has been counted should show meanwhile.
    Report(false);
    if (Now() > plan_.deadline + tuning::kTriageGrace / 2) return 0;
    const bool lookalikes =
        options_.Repeats() ||
        on_lookalikes_ <= (Now() - started_) * tuning::kLookalikeShare;
    const TriageDesk::Handled handled =
        desk_.Handle(program, pipeline, verdict, lookalikes);
    const Seconds spent = Book(handled.known ? "known" : "triage");
    if (handled.lookalike && !handled.is_new) on_lookalikes_ += spent;
    return handled.is_new ? 1 : 0;
  }

  int NativeRound(const Pipeline& pipeline) {
    const int64_t count = std::min(batch_size_, plan_.programs - made_);
    // A fork and its first calls cost as much as some hundred programs.
    batch_size_ = std::min(batch_size_ * 2, tuning::kLargestBatch);
    const Seconds cpu_before = CpuTime();
    const NativeBatch batch = RunNativeBatch(
        random_.Next(), count, checker_.device(), store_.faults());
    const double cpu = (CpuTime() - cpu_before).count();
    tally_.cpu["native"] += cpu;
    tally_.pipelines[std::string(pipeline.name)].seconds += cpu;
    made_ += batch.tally.programs;
    tally_ += batch.tally;
    native_credit_ += Book("check") * tuning::kNativeTriageShare;
    if (batch.tally.pipelines.at("functionalize").checked == 0)
      RequireHealthy(checker_, pipeline);
    for (const auto& [id, hits] : batch.hits) desk_.CountHits(id, hits);
    Book("known");
    int causes = 0;
    // Differences are plentiful here, and one that is passed over comes again.
    for (const Program& program : batch.unexplained) {
      if (native_credit_ < Seconds(0)) break;
      const Seconds begun = Now();
      const Verdict verdict = checker_.CheckOne(program, pipeline).verdict;
      const int found =
          verdict.differs() ? Triage(program, pipeline, verdict) : 0;
      if (found == 0) native_credit_ -= Now() - begun;
      causes += found;
    }
    return causes;
  }

  void TracedRound(const Pipeline& leader, Scheduler& scheduler) {
    const std::vector<Candidate> programs =
        lane_->Draw(leader, plan_.programs - made_);
    // Ancestors cost little, since their stages run anyway.
    Pipelines lineage = Lineage(leader);
    std::erase_if(lineage, [&](const Pipeline* pipeline) {
      return pipeline != &leader &&
             std::ranges::count(tuning::kFeedNothing, pipeline->name) > 0;
    });
    const auto joins = [&](const Pipeline* pipeline) {
      return std::ranges::count(lineage, pipeline) == 0;
    };
    Pipelines route;
    std::ranges::copy_if(
        pipelines_, std::back_inserter(route), [&](const Pipeline* pipeline) {
          if (options_.plain) return pipeline == &leader;
          return !joins(pipeline) ||
                 (!RunsInBulk(*pipeline) && scheduler.HasRoom(*pipeline) &&
                  lane_->Takes(*pipeline, leader, programs));
        });
    const Seconds generating = Book("generate");
    TracedLane::Round round = lane_->Check(programs, leader, route);
    const Seconds checking = Book("check");
    made_ += round.tally.programs;
    tally_ += round.tally;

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
    for (const auto& [program, pipeline, verdict] : round.differences) {
      const Seconds begun = Now();
      const int causes = Triage(program, *pipeline, verdict);
      if (adapts) scheduler.Reward(*pipeline, 0, causes);
      if (!options_.Repeats()) scheduler.ChargeTriage(*pipeline, Now() - begun);
    }
  }

  const CampaignOptions& options_;
  const JobPlan& plan_;
  Store& store_;
  const Channel& supervisor_;
  Checker checker_;
  TriageDesk desk_;
  Random random_;
  Pipelines pipelines_;
  std::optional<TracedLane> lane_;
  bool has_worker_ = false;
  std::deque<std::string> to_recheck_;
  Tally tally_;  // Since the last report.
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
  Seconds on_lookalikes_{0};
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
