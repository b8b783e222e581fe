#include "src/campaign/job.h"

#include <algorithm>
#include <ranges>

#include "src/base/json.h"
#include "src/campaign/native_lane.h"
#include "src/campaign/scheduler.h"
#include "src/campaign/traced_lane.h"
#include "src/campaign/triage_desk.h"

namespace xf {
namespace {

class Job {
 public:
  Job(const CampaignOptions& options, const JobPlan& plan, Store& store,
      const Channel& supervisor)
      : options_(options),
        plan_(plan),
        store_(store),
        supervisor_(supervisor),
        checker_(options.checker),
        desk_(checker_, store, plan.deadline + tuning::kTriageGrace),
        random_(plan.seed) {}

  void Run() {
    Start();
    Scheduler scheduler(pipelines_);
    while (made_ < plan_.programs &&
           (Now() < plan_.deadline || !scheduler.EachHasRun())) {
      TakeInChanges();
      RecheckIfDue();
      const Pipeline& leader = scheduler.Neediest();
      if (RunsInBulk(leader)) {
        const Seconds begun = Now();
        NativeRound(leader);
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
    lane_.emplace(checker_, store_.faults(), pipelines_, random_);
    if (!options_.Repeats()) lane_->LoadSupport();
    int turn = 0;
    for (const auto& [id, fault] : store_.faults().faults()) {
      if (fault.known && desk_.PipelineFor(fault) != nullptr &&
          turn++ % options_.jobs == plan_.number)
        to_recheck_.push_back(id);
    }
    Book("start");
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
      if (!store_.statuses().contains(to_recheck_.back()))
        desk_.Recheck(to_recheck_.back());
      to_recheck_.pop_back();
      rechecking_ += Book("known");
    }
  }

  void Triage(const Program& program, const Pipeline& pipeline,
              const Verdict& verdict) {
    // It may take a while, and what has been counted should show meanwhile.
    Report(false);
    if (Now() > plan_.deadline + tuning::kTriageGrace / 2) return;
    Book(desk_.Handle(program, pipeline, verdict) ? "known" : "triage");
  }

  void NativeRound(const Pipeline& pipeline) {
    const int64_t count = std::min(batch_size_, plan_.programs - made_);
    // A fork and its first calls cost as much as some hundred programs.
    batch_size_ = std::min(batch_size_ * 2, tuning::kLargestBatch);
    const NativeBatch batch = RunNativeBatch(
        random_.Next(), count, checker_.device(), store_.faults());
    made_ += batch.tally.programs;
    tally_ += batch.tally;
    native_credit_ += Book("check") * tuning::kNativeTriageShare;
    if (batch.tally.pipelines.at("functionalize").checked == 0)
      RequireHealthy(checker_, pipeline);
    for (const auto& [id, hits] : batch.hits) desk_.CountHits(id, hits);
    Book("known");
    // Differences are plentiful here, and one that is passed over comes again.
    for (const Program& program : batch.unexplained) {
      if (native_credit_ < Seconds(0)) break;
      const Seconds begun = Now();
      const size_t faults = store_.faults().faults().size();
      const Verdict verdict = checker_.CheckOne(program, pipeline).verdict;
      if (verdict.differs()) Triage(program, pipeline, verdict);
      if (store_.faults().faults().size() <= faults)
        native_credit_ -= Now() - begun;
    }
  }

  void TracedRound(const Pipeline& leader, Scheduler& scheduler) {
    const std::vector<Candidate> programs =
        lane_->Draw(leader, plan_.programs - made_);
    // Ancestors cost little, since their stages run anyway.
    const Pipelines lineage = Lineage(leader);
    const auto joins = [&](const Pipeline* pipeline) {
      return std::ranges::count(lineage, pipeline) == 0;
    };
    Pipelines route;
    std::ranges::copy_if(
        pipelines_, std::back_inserter(route), [&](const Pipeline* pipeline) {
          return !joins(pipeline) ||
                 (!RunsInBulk(*pipeline) && scheduler.HasRoom(*pipeline) &&
                  lane_->Takes(*pipeline, programs));
        });
    Seconds cost = Book("generate");
    TracedLane::Round round = lane_->Check(programs, route);
    cost += Book("check");
    made_ += round.tally.programs;
    tally_ += round.tally;

    // The leader pays for the stages that it needs, and the others for their
    // own.
    const auto charge = [&](const Pipeline& pipeline, Seconds measured) {
      scheduler.Charge(pipeline,
                       options_.Repeats()
                           ? Seconds(pipeline.seconds) * programs.size()
                           : measured);
    };
    for (const Pipeline* pipeline : route | std::views::filter(joins)) {
      charge(*pipeline, round.costs[pipeline]);
      cost -= round.costs[pipeline];
    }
    charge(leader, cost);
    for (const auto& [program, pipeline, verdict] : round.differences) {
      const Seconds begun = Now();
      Triage(program, *pipeline, verdict);
      if (!options_.Repeats())
        scheduler.Charge(*pipeline, (Now() - begun) * tuning::kTriageCharged);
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
  std::vector<std::string> to_recheck_;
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
