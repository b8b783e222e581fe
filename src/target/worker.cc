#include "src/target/worker.h"

#include <algorithm>

#include "src/oracle/messages.h"
#include "src/target/connection.h"
#include "src/target/limits.h"

namespace xf {
namespace {

// A stage that kills the worker would kill it again for each pipeline below.
void ShareDeath(const CheckRequest& request, CheckReply& reply) {
  const PipelineRun dead = reply.runs.back();
  while (dead.failure->stage == "export" &&
         reply.runs.size() < request.pipelines.size() &&
         Lineage(*request.pipelines[reply.runs.size()]).front()->name ==
             "export") {
    reply.runs.push_back(dead);
    reply.costs.emplace_back(0);
    reply.waits.emplace_back(0);
  }
}

std::vector<TargetFunction> ReadFunctions(const std::string& text) {
  std::vector<TargetFunction> functions;
  for (const Json& each : Json::parse(text)) {
    functions.push_back({each.at("name"), each.at("file"), each.at("line"),
                         each.at("names"), each.at("words"),
                         each.at("changed_lines")});
  }
  return functions;
}

}  // namespace

void RequireDevice(const Target& target, Device device) {
  const std::string name(kDeviceName(device));
  if (const std::string& reason = target.devices.at(name); !reason.empty())
    throw InputError("--device " + name + ": " + reason);
}

// Asks for the pipelines that `reply` lacks, until done or the child dies.
void Worker::Ask(const CheckRequest& request, CheckReply& reply, bool& killed) {
  const Pipelines rest(request.pipelines.begin() + std::ssize(reply.runs),
                       request.pipelines.end());
  Seconds begun = Now();
  bool in_pipeline = false;
  int call = 0;
  std::optional<Failure> death = connection_->Exchange(
      {{"command", "check"},
       {"source", request.source},
       {"file", request.file},
       {"pipelines", NamesOf(rest)},
       {"calls", request.calls},
       {"user", request.user},
       {"spool", request.spool},
       {"screen", request.screen},
       {"parts", request.parts},
       {"watch", watched_},
       {"explain", request.explain},
       {"blame", kKindName(request.blame)}},
      request.timeout, [&](const std::string& event, const Json& message) {
        if (event == "call") {
          call = message.at("number");
          return;
        }
        if (event == "invalid")
          reply.invalid = ReadFailure(message.at("error"));
        if (event == "eager") {
          reply.eager = ReadEager(message);
          if (request.on_eager) request.on_eager(reply.eager);
        }
        if (event == "outline") reply.outline = Dump(message.at("outline"));
        if (event == "spent") {
          cpu_time_ += Seconds(message.at("cpu").get<double>());
          for (const Json& line : message.at("lines")) lines_.push_back(line);
        }
        in_pipeline = event == "begin";
        const Seconds since = std::exchange(begun, Now());
        if (event != "result") return;
        reply.waits.push_back(begun - since);
        reply.runs.push_back(ReadRun(message));
        reply.costs.emplace_back(message.at("cpu").get<double>());
      });
  if (!death && !reply.invalid &&
      reply.runs.size() != request.pipelines.size()) {
    throw HarnessError("the worker left a pipeline unanswered");
  }
  if (!death || reply.runs.size() == request.pipelines.size()) return;
  if (CameFromOutside(*death) && !std::exchange(killed, true)) return;
  if (!in_pipeline) {
    reply.invalid = std::move(death);
    return;
  }
  death->call = call;
  reply.runs.push_back({.failure = std::move(death)});
  reply.costs.push_back(Now() - begun);
  reply.waits.push_back(Now() - begun);
  ShareDeath(request, reply);
}

Worker::Worker(const WorkerOptions& options)
    : connection_(std::make_unique<Connection>(options)) {}

Worker::~Worker() = default;

const Target& Worker::target() const { return connection_->target(); }

CheckReply Worker::Check(const CheckRequest& request) {
  CheckReply reply;
  bool killed = false;
  do {
    Ask(request, reply, killed);
  } while (!reply.invalid && reply.runs.size() < request.pipelines.size());
  return reply;
}

std::map<std::string, std::string> Worker::Query(
    const std::map<std::string, std::string>& request, bool may_die) {
  std::map<std::string, std::string> answer;
  const auto listen = [&](const std::string&, const Json& message) {
    answer = message.at("answer");
  };
  // The second try is for a child that something outside has killed.
  if (connection_->Exchange(request, Seconds(60), listen) && !may_die &&
      connection_->Exchange(request, Seconds(60), listen))
    throw HarnessError("the worker died on the request " +
                       request.at("command"));
  return answer;
}

const std::string& Worker::Fingerprint(const Pipeline& pipeline) {
  std::string& fingerprint = fingerprints_[&pipeline];
  if (fingerprint.empty())
    fingerprint =
        Query({{"command", "fingerprint"}, {"pipeline", pipeline.name}})
            .at("hash");
  return fingerprint;
}

std::string Worker::Repro(const std::string& source, const Pipeline& pipeline,
                          Kind kind, const std::string& detail, bool brief) {
  // The worker runs a brief script before it hands it over.
  return Query({{"command", "repro"},
                {"form", brief ? "brief" : "full"},
                {"source", source},
                {"pipeline", pipeline.name},
                {"kind", std::string(kKindName(kind))},
                {"detail", detail}},
               /*may_die=*/brief)["text"];
}

std::optional<std::string> Worker::ScriptFailure(const Path& script,
                                                 Seconds timeout) {
  std::optional<std::string> output;
  const auto death = connection_->Exchange(
      {{"command", "script"},
       {"path", std::filesystem::absolute(script).string()}},
      timeout, [&](const std::string&, const Json& message) {
        if (message.at("exit") != 0) output = TextAt(message, "output");
      });
  return death ? death->message : output;
}

std::string Worker::Environment() {
  return Query({{"command", "environment"}}, /*may_die=*/true)["text"];
}

std::map<std::string, std::string> Worker::Sources() {
  return Query({{"command", "sources"}});
}

std::vector<TargetFunction> Worker::ChangedSince(Worker& older) {
  const std::string sources = Dump(older.Sources());
  return ReadFunctions(
      Query({{"command", "functions"}, {"older", sources}}).at("functions"));
}

std::vector<TargetFunction> Worker::FunctionsAt(const std::string& focus) {
  return ReadFunctions(
      Query({{"command", "functions"}, {"focus", focus}}).at("functions"));
}

void Worker::Watch(const std::vector<TargetFunction>& functions) {
  watched_.clear();
  for (const TargetFunction& function : functions)
    watched_.emplace_back(function.file, function.line, function.changed_lines);
}

std::string Worker::CudaNeeds() {
  return Query({{"command", "cuda"}}).at("needs");
}

void Worker::Refresh() { connection_->Refresh(); }

}  // namespace xf
