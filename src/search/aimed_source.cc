#include "src/search/aimed_source.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "src/base/text.h"
#include "src/generate/generator.h"
#include "src/generate/mutator.h"
#include "src/program/text.h"
#include "src/search/tuning.h"

namespace xf {
namespace {

// An op is taken to reach a function with these chances, until a run tells.
constexpr double kUnhinted = 0.002;
constexpr double kHintedByWord = 0.2;
constexpr double kHintedByName = 0.6;
// An op that does reach it may need the right arguments.
constexpr double kMissedAnyway = 0.4;

constexpr std::string_view kBare =
    "xf 1\n"
    "input x0 float32 [2] data=[1, 2] next=[3, 5]\n"
    "v0 = clone(x0)\n"
    "return v0\n";

// "_foreach_add_" and "add_" both come down to what their code is named after.
std::string Bare(std::string_view word) {
  const size_t first = std::min(word.find_first_not_of('_'), word.size());
  return Lower(
      std::string(word.substr(first, word.find_last_not_of('_') + 1 - first)));
}

std::vector<double> HintsOf(const TargetFunction& function) {
  std::string names;
  for (const std::string& name : function.names)
    names += " _" + Bare(name) + "_ ";
  std::set<std::string> words;
  for (const std::string& word : function.words) words.insert(Bare(word));
  std::vector<double> hints(AllOps().size(), kUnhinted);
  for (const Op& op : AllOps()) {
    const std::string stem = Bare(op.Stem());
    if (words.contains(stem) || Contains(names, "_" + stem + "_"))
      hints[op.index] = kHintedByWord;
    if (Contains(names, " _" + stem + "_ ")) hints[op.index] = kHintedByName;
  }
  return hints;
}

bool Runs(const Pipeline& pipeline, const TargetFunction& function) {
  const std::string package = function.name.substr(
      0, std::min(function.name.find('/'), function.name.find(".py")));
  return package == "torch" || pipeline.file == function.file ||
         std::ranges::any_of(pipeline.sources, [&](const std::string& name) {
           return name.substr(0, name.find('.')) == package;
         });
}

}  // namespace

AimedSource::AimedSource(const std::vector<TargetFunction>& functions,
                         const std::vector<const Op*>& ops,
                         const Pipelines& pipelines, ProgramSource& others,
                         Device device, Random& random)
    : others_(others), device_(device), random_(random) {
  for (const TargetFunction& function : functions) {
    Goal& goal = goals_.emplace_back(Goal{function.name, HintsOf(function)});
    const auto runs = [&](const Pipeline* each) {
      return !each->native && Runs(*each, function);
    };
    for (const Pipeline* pipeline : pipelines) {
      if (runs(pipeline) || std::ranges::none_of(pipelines, runs))
        goal.routes[pipeline];
    }
    news_[function.name];
  }
  if (!ops.empty()) {
    Goal& goal =
        goals_.emplace_back(Goal{"", std::vector<double>(AllOps().size())});
    for (const Op* op : ops) goal.hints[op->index] = 1;
    for (const Pipeline* pipeline : pipelines) goal.routes[pipeline].hits = 1;
  }
  order_.resize(goals_.size());
  std::iota(order_.begin(), order_.end(), 0);
  random.Shuffle(order_);
}

AimedSource::Route& AimedSource::Goal::On(const Pipeline& pipeline) {
  Route& route = routes[&pipeline];
  if (route.chances.empty()) route.chances = hints;
  route.drawn.resize(hints.size());
  return route;
}

// The pipelines that have reached the goal get most of its turns.
Pipelines AimedSource::Leaders() {
  goal_ = shares_.Next(order_);
  is_under_way_ = true;
  auto& routes = goals_[goal_].routes;
  std::vector<double> weights;
  for (const auto& [pipeline, route] : routes) {
    weights.push_back(
        (route.hits > 0 ? 1 : 0.1 / std::pow(1 + route.turns, 3)) *
        pipeline->share);
  }
  auto& [pipeline, route] = *std::next(
      routes.begin(), static_cast<ptrdiff_t>(random_.Weighted(weights)));
  ++route.turns;
  return {pipeline};
}

std::optional<Program> AimedSource::Draw(Route& route) {
  std::vector<double> weights;
  for (const Op& op : AllOps()) {
    const double chance = route.chances[op.index];
    const bool is_suspect = chance > 10 * kUnhinted && OpCases::Exist(op);
    weights.push_back(is_suspect ? chance / (2 + route.drawn[op.index]) : 0);
  }
  std::optional<Program> program = route.lead;
  if (std::ranges::max(weights) > 0 &&
      !(program && random_.Chance(tuning::kExceptions))) {
    const Op& op = AllOps()[random_.Weighted(weights)];
    std::erase_if(route.cases,
                  [](const auto& each) { return each.second.exhausted(); });
    OpCases& cases =
        route.cases.try_emplace(&op, op, device_, random_.Next()).first->second;
    std::optional<Case> next;
    while (!next && !cases.exhausted()) next = cases.Next();
    if (!next) return std::nullopt;
    program = ParseProgram(next->text, "a constructed case").program;
    // The single classes come first, since each case of those covers the most.
    if (++route.drawn[op.index] <= OpCases::kRoundsOfSingles ||
        random_.Chance(0.5))
      return program;
  }
  if (!program) return std::nullopt;
  const Swarm swarm = Swarm::Draw(random_, [&](const Op& op) {
    return kHintedByWord / 4 + route.chances[op.index];
  });
  const size_t length = program->statements.size();
  std::optional<Generated> varied =
      length < weights::kShortest && random_.Chance(0.5)
          ? Extend(*program, length + 1 + random_.Below(3), swarm, device_,
                   random_)
          : Mutate(*program, swarm, device_, random_);
  if (!varied) return std::nullopt;
  ReturnEverything(varied->program, device_);
  return std::move(varied->program);
}

std::optional<Candidate> AimedSource::Next(const Pipeline& pipeline,
                                           const Filter& admits) {
  Route& route = goals_[goal_].On(pipeline);
  // Where every program has reached the goal, its words are no guide.
  const bool is_everywhere = !goals_[goal_].function.empty() &&
                             route.hits > tuning::kPatience &&
                             route.misses == 0;
  for (int draw = 0;
       draw < tuning::kPatience && !(is_everywhere && route.turns % 2 == 0);
       ++draw) {
    std::optional<Program> program = Draw(route);
    std::optional<Candidate> candidate =
        program ? MakeCandidate(*std::move(program), device_) : std::nullopt;
    if (candidate && admits(*candidate)) return candidate;
  }
  return others_.Next(pipeline, admits);
}

void AimedSource::Hear(const Execution& execution) {
  if (std::exchange(is_under_way_, false)) {
    // A goal that has shown a regression waits for the others.
    Seconds cost{0};
    for (const Execution::Module& module : execution.modules)
      cost += Seconds(module.results.back().pipeline->seconds);
    for (const Execution::Found& each : execution.found)
      cost +=
          each.difference.against.regression() ? tuning::kSlice : Seconds(0);
    shares_.Charge(goal_, cost, 1);
  }
  for (const Execution::Module& module : execution.modules) {
    for (const Result& result : module.results) {
      for (size_t goal = 0; goal < goals_.size(); ++goal)
        Learn(goal, module, result);
    }
  }
}

void AimedSource::Learn(size_t goal, const Execution::Module& module,
                        const Result& result) {
  const auto& [function, hints, routes] = goals_[goal];
  const bool reached = std::ranges::binary_search(result.reached, goal);
  // A pipeline that stopped may not have got to the function.
  const bool stopped =
      result.verdict.skipped() || IsFailure(result.verdict.symptom());
  const auto tried = routes.find(result.pipeline);
  const bool is_telling = tried != routes.end() &&
                          !tried->second.chances.empty() &&
                          (!stopped || module.members.size() == 1);
  if (function.empty() || !(reached || is_telling)) return;
  Route& route = goals_[goal].On(*result.pipeline);
  ++(reached ? route.hits : route.misses);
  std::set<const Op*> ops;
  for (const Statement& statement : module.program.statements)
    ops.insert(statement.op);
  double none = 1;
  for (const Op* op : ops) none *= 1 - route.chances[op->index];
  for (const Op* op : ops) {
    double& chance = route.chances[op->index];
    const double if_missed = chance * kMissedAnyway;
    chance = reached ? std::min(0.98, chance / (1 - none))
                     : if_missed / (if_missed + 1 - chance);
    if (reached && chance > kHintedByName && route.misses > 0)
      news_[function].ops.insert(op->name);
  }
  if (!reached) return;
  ++news_[function].modules;
  if (module.members.size() > 1) return;
  route.lead = module.program;
  news_[function].Offer(FormatProgram(module.program));
}

std::vector<TargetFunction> WatchFunctions(const CampaignOptions& options,
                                           Builds builds,
                                           const Pipelines& pipelines) {
  Checker& checker = builds.target;
  std::vector<TargetFunction> functions;
  for (const std::string& focus : options.focus)
    std::ranges::move(checker.worker().FunctionsAt(focus),
                      std::back_inserter(functions));
  if (options.focus.empty() && options.ops.empty() &&
      options.Has(Mechanism::kAim) && builds.baseline.given() &&
      !pipelines.empty())
    functions =
        checker.worker().ChangedSince(builds.baseline.checker().worker());
  if (functions.empty()) return functions;
  // Entering a function is the earlier sign of being on the right track. Of one
  // that every program enters, only the changed lines count.
  std::vector<TargetFunction> watched = functions;
  for (TargetFunction& function : watched) function.changed_lines.clear();
  checker.worker().Watch(watched);
  const Program bare = ParseProgram(kBare, "a bare program").program;
  for (const Result& result : checker
                                  .Check(bare, Evaluate(bare, checker.device()),
                                         pipelines, Effort::kScreen)
                                  .results) {
    for (const size_t i : result.reached) watched[i] = functions[i];
  }
  checker.worker().Watch(watched);
  return functions;
}

}  // namespace xf
