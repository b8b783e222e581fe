#include "src/sweep/runner.h"

#include <fmt/format.h>
#include <poll.h>

#include <list>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/campaign/lifetime.h"
#include "src/report/progress.h"
#include "src/sweep/sweep_job.h"

namespace xf {
namespace {

void RunJob(const SweepOptions& options, Suite& suite, Shard job,
            Seconds deadline, const Channel& parent) {
  try {
    SweepJob sweep(options, suite, job, [&](const SweptCase& each) {
      parent.Send(Dump({{"case", CaseJson(each)}}));
    });
    parent.Send(Dump({{"versions", sweep.versions()}}));
    while (!sweep.done() && Now() < deadline) sweep.Step();
    parent.Send(
        Dump({{"cpu", sweep.Close().count()}, {"complete", sweep.done()}}));
  } catch (const InputError& error) {
    parent.Send(Dump({{"bad_input", error.what()}}));
  } catch (const std::exception& error) {
    parent.Send(Dump({{"broken", error.what()}}));
  }
}

// Returns false once the job is over.
bool Listen(Child& job, SweepResult& result) {
  SweepRecord& record = result.record;
  while (const std::optional<std::string> line =
             job.channel().Receive(Seconds(0))) {
    const Json message = Json::parse(*line);
    if (message.contains("case")) {
      record.Add(ReadCase(message["case"]));
    } else if (message.contains("versions")) {
      record.versions = message["versions"];
    } else if (message.contains("bad_input")) {
      throw InputError(TextAt(message, "bad_input"));
    } else {
      if (result.broken.empty()) result.broken = TextAt(message, "broken");
      record.cpu_seconds += message.value("cpu", 0.0);
      record.complete = record.complete && message.value("complete", false);
      return false;
    }
  }
  if (!job.channel().ended()) return true;
  result.broken = "a job ended with " + SignalName(job.Wait().signal);
  return false;
}

}  // namespace

SweepResult RunSweep(const SweepOptions& options) {
  const Lifetime lifetime;
  Progress progress;
  Suite suite(options.checker.device, options.tier, options.ops);
  while (!Lifetime::Interrupted() && suite.Grow())
    progress.Update(fmt::format("{} cases constructed", suite.cases().size()));
  SweepResult result{.record = {.device = suite.device(),
                                .pipelines = NamesOf(options.checker.pipelines),
                                .cpu_seconds = CpuTime().count()}};
  const Seconds deadline =
      options.time ? Now() + *options.time : Seconds::max();
  const auto count = static_cast<size_t>(options.jobs);
  std::list<Child> jobs;
  for (size_t number = 0; number < count && !Lifetime::Interrupted();
       ++number) {
    jobs.emplace_back([&](const Channel& parent) {
      RunJob(options, suite, {number, count}, deadline, parent);
      return 0;
    });
  }
  while (!jobs.empty() && result.broken.empty() && !Lifetime::Interrupted()) {
    std::vector<pollfd> channels;
    for (Child& job : jobs)
      channels.push_back({.fd = job.channel().fd(), .events = POLLIN});
    poll(channels.data(), channels.size(), 250);
    jobs.remove_if([&](Child& job) { return !Listen(job, result); });
    progress.Update(
        fmt::format("{} cases checked", result.record.cases.size()));
  }
  if (Lifetime::Interrupted()) result.broken = "the sweep was interrupted";
  Record& run = result.record.run;
  if (options.shard.count > 1)
    run.shards = {{options.shard.count, {options.shard.number}}};
  if (!result.broken.empty()) {
    result.record.complete = false;
    run.interruptions.insert(
        fmt::format("The sweep ended early ({}), so run it again.",
                    OneLine(result.broken, 300)));
  }
  return result;
}

}  // namespace xf
