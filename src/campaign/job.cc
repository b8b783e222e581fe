#include "src/campaign/job.h"

#include <algorithm>

#include "src/base/json.h"
#include "src/campaign/native_lane.h"
#include "src/campaign/scheduler.h"
#include "src/campaign/supply.h"
#include "src/campaign/support_cache.h"
#include "src/campaign/triage_desk.h"
#include "src/program/text.h"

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
  }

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

  // Jobs and later campaigns learn from each other through the cache.
  void ShareSupport(bool save) {
    shared_ = Now();
    if (options_.Repeats()) return;
    for (auto& [pipeline, supply] : supplies_) {
      if (IsNative(*pipeline)) continue;
      const Path file = SupportFile(checker_, *pipeline);
      supply.support().Load(file);
      try {
        if (save) supply.support().Save(file);
      } catch (const HarnessError&) {
        return;  // A cache that cannot be written costs only learning again.
      }
    }
  }

 private:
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
      supplies_.try_emplace(pipeline, *pipeline, checker_.device(),
                            store_.faults());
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
    ShareSupport(false);
    int turn = 0;
    for (const auto& [id, fault] : store_.faults().faults()) {
      if (fault.known && turn++ % options_.jobs == plan_.number)
        to_recheck_.push_back(id);
    }
    Book("start");
    started_ = Now();
  }

  void TakeInChanges() {
    if (Now() > shared_ + tuning::kShareSupportEvery) ShareSupport(true);
    store_.Refresh();
    if (std::exchange(revision_, store_.revision()) == store_.revision())
      return;
    std::set<std::string> errors;
    for (const auto& [id, fault] : store_.faults().faults())
      errors.insert(fault.signature);
    for (auto& [pipeline, supply] : supplies_)
      supply.support().AvoidErrors(errors);
  }

  // Spread out, so that a short campaign still fuzzes.
  void RecheckIfDue() {
    Book("generate");
    for (bool first = true; !to_recheck_.empty(); first = false) {
      if (options_.Repeats()
              ? !first
              : rechecking_ > (Now() - started_) * tuning::kRecheckShare)
        return;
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
    const int64_t count =
        std::min<int64_t>(tuning::kNativePerBatch, plan_.programs - made_);
    const NativeBatch batch = RunNativeBatch(
        random_.Next(), count, checker_.device(), store_.faults());
    made_ += batch.tally.programs;
    tally_ += batch.tally;
    Book("check");
    if (batch.tally.pipelines.at("functionalize").checked == 0)
      RequireHealthy(checker_, pipeline);
    for (const auto& [id, hits] : batch.hits) desk_.CountHits(id, hits);
    Book("known");
    // One new fault a round, so that the other pipelines get their turn.
    const int revision = store_.revision();
    for (const Program& program : batch.unexplained) {
      if (store_.revision() != revision) break;
      const Verdict verdict = checker_.CheckOne(program, pipeline).verdict;
      if (verdict.differs()) Triage(program, pipeline, verdict);
    }
  }

  // Ancestors cost little, since their stages run anyway.
  Pipelines Route(const Pipeline& leader, const Candidate& candidate,
                  const Scheduler& scheduler) const {
    const Pipelines lineage = Lineage(leader);
    Pipelines route;
    std::ranges::copy_if(
        pipelines_, std::back_inserter(route), [&](const Pipeline* pipeline) {
          if (std::ranges::count(lineage, pipeline) > 0) return true;
          return !RunsInBulk(*pipeline) && scheduler.HasRoom(*pipeline) &&
                 supplies_.at(pipeline).Takes(candidate);
        });
    return route;
  }

  void WatchHealth(const Pipeline& pipeline, bool ok) {
    int& streak = streaks_[&pipeline];
    streak = ok ? 0 : streak + 1;
    if (streak < tuning::kSuspiciousStreak) return;
    RequireHealthy(checker_, pipeline);
    streak = 0;
  }

  void TracedRound(const Pipeline& leader, Scheduler& scheduler) {
    const Candidate candidate = supplies_.at(&leader).Next(random_);
    const Pipelines route = Route(leader, candidate, scheduler);
    const Seconds generating = Book("generate");
    const Checked checked =
        checker_.Check(candidate.program, candidate.evaluation, route);
    ++made_;
    tally_ += {.programs = 1,
               .traced = 1,
               .invalid = checked.invalid ? 1 : 0,
               .statements = std::ssize(candidate.program.statements),
               .digest = StableHash(FormatProgram(candidate.program))};
    // The leader pays for the stages that it needs, and the others for their
    // own.
    Seconds cost = generating + Book("check");
    if (checked.invalid) WatchHealth(leader, false);
    const Pipelines lineage = Lineage(leader);
    Pipelines differing;
    for (const auto& [pipeline, verdict, own_cost, graph, departure] :
         checked.results) {
      tally_.pipelines[std::string(pipeline->name)].Count(verdict);
      supplies_.at(pipeline).support().Record(candidate.facts, verdict);
      WatchHealth(*pipeline, verdict.outcome == Outcome::kOk);
      if (std::ranges::count(lineage, pipeline) == 0) {
        scheduler.Charge(*pipeline, options_.Repeats()
                                        ? Seconds(pipeline->seconds)
                                        : own_cost);
        cost -= own_cost;
      }
      if (!verdict.differs()) continue;
      const bool inherited =
          std::ranges::find_first_of(differing, Lineage(*pipeline)) !=
          differing.end();
      differing.push_back(pipeline);
      if (inherited) continue;
      const Seconds begun = Now();
      Triage(candidate.program, *pipeline, verdict);
      
      if (!options_.Repeats()) scheduler.Charge(*pipeline, (Now() - begun) * tuning::kTriageCharged);
    }
    scheduler.Charge(leader,
                     options_.Repeats() ? Seconds(leader.seconds) : cost);
  }

  const CampaignOptions& options_;
  const JobPlan& plan_;
  Store& store_;
  const Channel& supervisor_;
  Checker checker_;
  TriageDesk desk_;
  Random random_;
  Pipelines pipelines_;
  std::map<const Pipeline*, Supply> supplies_;
  std::map<const Pipeline*, int> streaks_;
  std::vector<std::string> to_recheck_;
  Tally tally_;  // Since the last report.
  int64_t made_ = 0;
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
    Job job(options, plan, store, supervisor);
    job.Run();
    job.ShareSupport(true);
  } catch (const InputError& error) {
    last = {{"bad_input", error.what()}};
  } catch (const std::exception& error) {
    last = {{"broken", error.what()}};
  }
  supervisor.Send(Dump(last));
}

}  // namespace xf
