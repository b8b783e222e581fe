#include "src/campaign/job.h"

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <list>

#include "src/base/json.h"
#include "src/campaign/rechecks.h"
#include "src/search/aimed_source.h"
#include "src/search/native_batch.h"
#include "src/search/search.h"
#include "src/search/suite_source.h"
#include "src/search/sweep_progress.h"
#include "src/search/tuning.h"

namespace xf {
namespace {

double ShareOf(const Pipelines& pipelines) {
  double share = 0;
  for (const Pipeline* each : pipelines) share += each->share;
  return share;
}

class Job {
 public:
  Job(const CampaignOptions& options, const JobPlan& plan, Store& store,
      const Channel& supervisor)
      : options_(options),
        plan_(plan),
        supervisor_(supervisor),
        checker_(ForSearch()),
        baseline_(options.baseline, ForSearch()),
        findings_(builds_, store),
        triager_(findings_, {.question = options.question,
                             .investigates_old = !options.is_gate,
                             .learns = options.Has(Mechanism::kLearning),
                             .clock = clock_,
                             .report =
                                 [this](const std::string& note) {
                                   Book("triage");
                                   Report({}, note);
                                 }}),
        rechecks_(findings_, triager_, corpus_, plan.job),
        traced_(Start()),
        search_(options, pipelines_, store.faults(), random_),
        random_source_(search_.support(), traced_, corpus_.Seeds(),
                       checker_.device(), random_),
        suite_source_(suite_,
                      options.Has(Mechanism::kSweep) ? traced_ : Pipelines(),
                      options.shard, plan.job,
                      /*ignores_triggers=*/baseline_.given()),
        aimed_source_(WatchFunctions(options, builds_, traced_), options.ops,
                      pipelines_, random_source_, checker_.device(), random_) {}

  void Run() {
    for (const Pipeline* pipeline : suite_source_.Leaders()) {
      if (suite_.cases().empty()) suite_.Grow();
      const SweepProgress progress(options_.folder, pipeline->name,
                                   KeyOf(builds_, *pipeline), suite_,
                                   plan_.job.number);
      suite_source_.done(*pipeline) = progress.Load();
      progress_.emplace(pipeline, progress);
    }
    Book("start");
    ShareLessons();
    Report();
    rechecks_.Begin(pipelines_, plan_.backlog);
    Book("known");
    // However long start-up has taken, what the run aims at gets a slice.
    if (!aimed_source_.empty()) Fuzz(aimed_source_, tuning::kAimedPack);
    Loop loop(clock_, Queues());
    while (loop.Step()) Report();
    CompareOnEach();
    while (loop.Step()) Report();
    triager_.Close();
    if (rechecks_.HasUnjudged() && options_.question == Question::kRegression) {
      findings_.record.interruptions.insert(
          "There was no time to hold all earlier findings against this "
          "baseline, so run again with more time.");
    }
    ShareLessons();
    saved_ = {};
    Report();
    Send({{"unchecked_faults", rechecks_.CountLeft()}});
  }

 private:
  // The search stops in time for the reductions that it has called for.
  bool IsSearching() const {
    const Seconds needed =
        tuning::kSlice * triager_.CountReductions() - tuning::kGrace;
    return made_ < plan_.programs &&
           Now() + std::max(needed, Seconds(0)) < plan_.deadline;
  }

  std::vector<Queue> Queues() {
    const auto search = [this](double weight, auto has_work, auto slice) {
      return Queue{
          [=, this] { return IsSearching() && has_work() ? weight : 0; },
          slice};
    };
    const auto has_rechecks = [this] {
      return options_.Has(Mechanism::kRechecks) && !rechecks_.empty();
    };
    const auto has_aim = [this] { return !aimed_source_.empty(); };
    const auto has_cases = [this] { return !suite_source_.Leaders().empty(); };
    const auto has_traced = [this] { return !traced_.empty(); };
    const auto has_native = [this] { return traced_ != pipelines_; };
    const auto has_cache = [this] { return !options_.Repeats(); };
    const auto reducing = [this] {
      return tuning::kReduceWeight * triager_.Urgency();
    };
    const auto learning = [this] {
      return triager_.CountLessons() > 0 && Now() < plan_.deadline
                 ? tuning::kLearnWeight
                 : 0;
    };
    std::vector<Queue> queues = {
        search(tuning::kChoreWeight, has_rechecks,
               [this] {
                 rechecks_.RunNext();
                 Book("known");
               }),
        {reducing, [this] { triager_.Reduce(); }},
        search(tuning::kAimWeight, has_aim,
               [this] { Fuzz(aimed_source_, tuning::kAimedPack); }),
        search(tuning::kSweepWeight, has_cases, [this] { Sweep(); }),
        search(tuning::kRandomWeight, has_traced,
               [this] { Fuzz(random_source_); }),
        search(tuning::kChoreWeight, has_native, [this] { FuzzNatively(); }),
        {learning, [this] { triager_.Learn(); }},
        search(tuning::kChoreWeight, has_cache, [this] { ShareLessons(); })};
    for (const auto& [feature, weight] : tuning::kPartWeights) {
      RandomSource& source = part_sources_.emplace_back(
          search_.support(), traced_, std::vector<Program>(), checker_.device(),
          random_, &PartFor(feature));
      if (source.Leaders().empty()) continue;
      queues.push_back(
          search(weight * ShareOf(source.Leaders()) / ShareOf(traced_),
                 has_traced, [this, &source] { Fuzz(source); }));
    }
    return queues;
  }

  CheckerOptions ForSearch() {
    CheckerOptions checker = options_.checker;
    checker.searching = options_.Has(Mechanism::kScreening);
    checker.job = static_cast<int>(plan_.job.number);
    checker.deadline = plan_.deadline;
    checker.heartbeat = [this] { Send({{"waiting", true}}); };
    return checker;
  }

  void Send(const Json& message) const { supervisor_.Send(Dump(message)); }

  // Returns the pipelines that go through the worker.
  Pipelines Start() {
    std::map<std::string, std::string> skipped;
    std::map<std::string, std::string> uncompared;
    std::vector<std::string> required;
    for (const Pipeline* pipeline : options_.checker.pipelines) {
      const std::string reason = checker_.Unavailable(*pipeline);
      Send({{"progress", true}});
      if (options_.checker.named || baseline_.Runs(*pipeline))
        required.push_back(pipeline->name);
      if (!reason.empty()) {
        skipped.emplace(pipeline->name, reason);
        continue;
      }
      if (baseline_.given() && !baseline_.Runs(*pipeline))
        uncompared.emplace(pipeline->name,
                           baseline_.checker().Unavailable(*pipeline));
      pipelines_.push_back(pipeline);
      tally_.pipelines[pipeline->name];
    }
    std::ranges::sort(pipelines_);
    Send({{"versions", checker_.versions()},
          {"skipped", skipped},
          {"baseline", baseline_.versions()},
          {"uncompared", uncompared},
          {"required", required}});
    checker_.RequireAvailable();
    if (pipelines_.empty())
      throw HarnessError("no selected pipeline can run: " +
                         skipped.begin()->second);
    Pipelines traced;
    for (const Pipeline* pipeline : pipelines_) {
      checker_.RequireHealthy(*pipeline);
      Send({{"progress", true}});
      if (!checker_.RunsInProcess(*pipeline)) traced.push_back(pipeline);
    }
    baseline_.RequireHealthy(pipelines_);
    Send({{"shared",
           plan_.job.number == 0 ? baseline_.SharedWith(checker_) : ""}});
    return traced;
  }

  // If the job dies before its next report, the programs `under_way` are lost.
  void Report(const PipelineCounts& under_way = {},
              const std::string& note = "") {
    if (under_way.empty() && Now() > saved_ + tuning::kSaveEvery) {
      saved_ = Now();
      findings_.SaveHits();
      for (const auto& [pipeline, progress] : progress_)
        progress.Save(suite_source_.done(*pipeline));
    }
    Record record = std::exchange(findings_.record, {});
    record.pipelines = tally_.pipelines;
    record.pipelines += tally_.sweep;
    const double own = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
    tally_.cpu["harness"] = own - std::exchange(own_cpu_, own);
    if (!traced_.empty())
      tally_.cpu["worker"] = checker_.worker().TakeCpuTime().count();
    if (!traced_.empty() && baseline_.given())
      tally_.cpu["baseline"] =
          baseline_.checker().worker().TakeCpuTime().count();
    Send({{"record", RecordJson(record)},
          {"under_way", CountsJson(under_way)},
          {"tally", TallyJson(std::exchange(tally_, {}))},
          {"aim", ReachJson(aimed_source_.TakeReach())},
          {"news", std::exchange(findings_.news, {})},
          {"note", note}});
  }

  // Books the time since the last call to an activity.
  void Book(const std::string& activity) {
    tally_.seconds[activity] += (Now() - std::exchange(booked_, Now())).count();
  }

  void ShareLessons() {
    if (options_.Repeats()) return;
    for (const Pipeline* pipeline : traced_) {
      Support& support = search_.support().at(pipeline);
      const Path file = SupportFile(builds_, *pipeline);
      support.Load(file);
      try {
        support.Save(file);
      } catch (const HarnessError&) {
        continue;  // A cache that cannot be written costs only learning again.
      }
    }
    Book("generate");
  }

  void Count(const Tally& tally, const std::vector<Difference>& differences) {
    Book("check");
    made_ += tally.programs;
    tally_ += tally;
    for (const PipelineCounts* counts : {&tally.pipelines, &tally.sweep}) {
      triager_.NotePrograms(*counts);
      totals_ += *counts;
    }
    triager_.Take(differences);
  }

  void Fuzz(ProgramSource& source, size_t most = SIZE_MAX) {
    Check(source, source.Leaders(),
          std::min<size_t>(most, plan_.programs - made_));
  }

  // The sweep's cases do not count as programs.
  void Sweep() {
    Check(suite_source_, suite_source_.Leaders(), tuning::kPackStatements);
  }

  void Check(ProgramSource& source, const Pipelines& leaders, size_t most) {
    const Seconds begun = clock_();
    findings_.store().Refresh();
    const Batch batch = search_.Draw(source, leaders, most);
    Book("generate");
    PipelineCounts under_way;
    for (const Pipeline* pipeline : batch.route)
      under_way[pipeline->name].sent = std::ssize(batch.programs);
    Report(under_way);
    const Execution execution = executor_.Run(batch);
    search_.Hear(execution);
    suite_source_.Hear(execution);
    aimed_source_.Hear(execution);
    corpus_.Offer(execution, checker_.versions());
    const size_t open = triager_.CountReductions();
    Count(TallyOf(batch, execution), execution.Differences());
    // A batch pays for the hits that it brings, and one with news is free.
    search_.Charge(triager_.CountReductions() > open ? Seconds(0)
                                                     : clock_() - begun);
  }

  void FuzzNatively() {
    const Pipeline& pipeline = PipelineNamed("functionalize");
    // A whole batch would leave none of a count of programs for the others.
    const int64_t count = std::min(
        options_.programs && !traced_.empty() ? 1 : tuning::kNativeBatch,
        plan_.programs - made_);
    const Seconds before = CpuTime();
    NativeBatch batch =
        RunNativeBatch(random_.Next(), count, checker_.options());
    ProgramCounts& counts = batch.tally.pipelines[pipeline.name];
    batch.tally.cpu["native"] = counts.seconds = (CpuTime() - before).count();
    native_time_ += Seconds(pipeline.seconds) * tuning::kNativeBatch;
    // A baseline has the same LibTorch here, so it would fail and crash alike.
    if (batch.tally.invalid > 0 && !baseline_.given())
      findings_.record.interruptions.emplace(kLibTorchCrashed);
    if (counts.checked == 0) checker_.RequireHealthy(pipeline);
    for (Difference& each : batch.failed) {
      if (baseline_.given()) each.against = {Change::kNone, each.verdict};
    }
    Count(batch.tally, batch.failed);
  }

  // A run must not be inconclusive for lack of time or of programs, so each of
  // the job's share of the pipelines gets packs of cases until it has compared
  // one. After a hang those could take any time.
  void CompareOnEach() {
    SuiteSource cases(suite_, pipelines_);
    for (size_t i = plan_.job.number; i < pipelines_.size();
         i += plan_.job.count) {
      const Pipeline* pipeline = pipelines_[i];
      for (int tries = 0; tries < tuning::kPatience && !executor_.has_hung() &&
                          totals_[pipeline->name].compared() == 0;
           ++tries)
        Check(cases, {pipeline},
              pipeline->native || options_.programs ? 1 : tuning::kAimedPack);
    }
  }

  const CampaignOptions& options_;
  const JobPlan& plan_;
  const Channel& supervisor_;
  Seconds booked_ = Now();
  Seconds saved_ = Now();
  Seconds native_time_{0};
  double own_cpu_ = 0;
  int64_t made_ = 0;
  Tally tally_;  // It starts over after each report.
  PipelineCounts totals_;
  Random random_{plan_.seed};
  Checker checker_;
  Baseline baseline_;
  Builds builds_{checker_, baseline_};
  Clock clock_ = [this] {
    if (!options_.Repeats()) return Now();
    return native_time_ + checker_.nominal_time() +
           (baseline_.given() ? baseline_.checker().nominal_time()
                              : Seconds(0));
  };
  Corpus corpus_{options_.folder / "corpus"};
  Executor executor_{builds_};
  Findings findings_;
  Triager triager_;
  Rechecks rechecks_;
  Pipelines pipelines_;
  Pipelines traced_;
  Search search_;
  Suite suite_{checker_.device()};
  RandomSource random_source_;
  std::list<RandomSource> part_sources_;
  SuiteSource suite_source_;
  AimedSource aimed_source_;
  std::map<const Pipeline*, SweepProgress> progress_;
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
