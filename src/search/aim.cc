#include "src/search/aim.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/generate/data.h"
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
constexpr double kSurest = 0.98;
constexpr double kSuspect = 0.03;
constexpr double kLead = 0.8;
constexpr size_t kMostLeads = 24;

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

// Those that run the function's package, or else those that run only PyTorch.
Pipelines CandidatesFor(const TargetFunction& function,
                        const Pipelines& pipelines) {
  const std::string package = function.name.substr(
      0, std::min(function.name.find('/'), function.name.find(".py")));
  const auto runs = [&](const Pipeline* pipeline) {
    if (package == "torch") return pipeline->sources.empty();
    return pipeline->file == function.file ||
           std::ranges::any_of(pipeline->sources, [&](const std::string& name) {
             return name.substr(0, name.find('.')) == package;
           });
  };
  Pipelines candidates;
  std::ranges::copy_if(
      pipelines, std::back_inserter(candidates),
      [&](const Pipeline* p) { return !p->native && runs(p); });
  return candidates.empty() ? pipelines : candidates;
}

}  // namespace

std::vector<const Op*> OpsNamed(const std::string& name) {
  std::vector<const Op*> ops;
  std::vector<std::string> stems;
  for (const Op& op : AllOps()) {
    if (op.ContinuesBlock()) continue;
    if (op.name == name || op.Stem() == name) ops.push_back(&op);
    stems.emplace_back(op.Stem());
  }
  if (ops.empty()) {
    throw InputError("--ops " + name + ": `exportfuzz ops` lists no such op" +
                     Suggestion(name, stems));
  }
  return ops;
}

Aim::Aim(std::vector<TargetFunction> functions,
         const std::vector<const Op*>& ops, Pipelines pipelines, Device device)
    : functions_(std::move(functions)), device_(device) {
  for (const TargetFunction& function : functions_) {
    goals_.push_back({.hints = HintsOf(function),
                      .candidates = CandidatesFor(function, pipelines)});
  }
  if (ops.empty()) return;
  Goal& goal =
      goals_.emplace_back(Goal{.hints = std::vector<double>(AllOps().size()),
                               .candidates = std::move(pipelines),
                               .is_function = false});
  for (const Op* op : ops) goal.hints[op->index] = 1;
}

Aim::Route& Aim::RouteOf(Goal& goal, const Pipeline& pipeline) {
  Route& route = goal.routes[&pipeline];
  if (route.chances.empty())
    route = {.chances = goal.hints, .drawn = std::vector<int>(AllOps().size())};
  return route;
}

const Pipeline& Aim::Choose(Random& random) {
  // A function that nothing reaches may be dead, so its time counts for more.
  const auto weighed = [](const Goal& goal) {
    return goal.is_function && !goal.was_reached
               ? goal.spent * (1 + (goal.spent / tuning::kPatienceOfAim))
               : goal.spent;
  };
  const size_t start = random.Below(goals_.size());
  goal_ = start;
  for (size_t i = 1; i < goals_.size(); ++i) {
    const size_t other = (start + i) % goals_.size();
    if (weighed(goals_[other]) < weighed(goals_[goal_])) goal_ = other;
  }
  Goal& goal = goals_[goal_];
  Pipelines pipelines = goal.candidates;
  for (const auto& [pipeline, route] : goal.routes) {
    if (route.reached && std::ranges::count(pipelines, pipeline) == 0)
      pipelines.push_back(pipeline);
  }
  std::vector<double> weights;
  for (const Pipeline* pipeline : pipelines) {
    const Route& route = RouteOf(goal, *pipeline);
    const bool fruitful = route.reached || goal.is_shared || !goal.is_function;
    const double unproven = goal.was_reached ? 0.1 : 1;
    weights.push_back(
        (fruitful ? 1 : unproven / std::pow(1 + route.rounds, 3)) /
        std::sqrt(std::max(pipeline->seconds, 0.03)));
  }
  pipeline_ = pipelines[random.Weighted(weights)];
  ++RouteOf(goal, *pipeline_).rounds;
  return *pipeline_;
}

size_t Aim::PackSize() {
  const double failing = RouteOf(goals_[goal_], *pipeline_).failing;
  return static_cast<size_t>(
      std::ceil(tuning::kAimedPack * std::pow(1 - failing, 2)));
}

void Aim::Charge(Seconds cost, bool found_a_fault) {
  goals_[goal_].spent +=
      cost + (found_a_fault ? tuning::kPatienceOfAim : Seconds(0));
}

std::optional<Program> Aim::CaseOf(const Op& op, Random& random) {
  if (!OpCases::Exist(op)) return std::nullopt;
  auto found = cases_.find({pipeline_, &op});
  if (found == cases_.end() || found->second.exhausted()) {
    found = cases_
                .insert_or_assign({pipeline_, &op},
                                  OpCases(op, device_, random.Next()))
                .first;
  }
  while (!found->second.exhausted()) {
    if (const std::optional<Case> next = found->second.Next())
      return ParseProgram(next->text, "a constructed case").program;
  }
  return std::nullopt;
}

std::optional<Program> Aim::InContext(const Program& program,
                                      const Route& route,
                                      Random& random) const {
  const Swarm swarm = Swarm::Draw(random, [&](const Op& op) {
    return 1 + (tuning::kAimedOpBias * route.chances[op.index]);
  });
  const size_t length = program.statements.size();
  std::optional<Generated> varied =
      length < tuning::kShortestTraced && random.Chance(0.5)
          ? Extend(program, length + 1 + random.Below(3), swarm, device_,
                   random)
          : Mutate(program, swarm, device_, random);
  if (!varied) return std::nullopt;
  ReturnEverything(varied->program, device_);
  return std::move(varied->program);
}

std::optional<Program> Aim::Next(Random& random) {
  Route& route = RouteOf(goals_[goal_], *pipeline_);
  std::vector<double> weights;
  for (const Op& op : AllOps()) {
    const double chance = route.chances[op.index];
    weights.push_back(chance < kSuspect ? 0
                                        : chance / (2 + route.drawn[op.index]));
  }
  const bool has_suspects = std::ranges::max(weights) > 0;
  if ((!has_suspects && route.leads.empty()) ||
      (goals_[goal_].is_shared && route.rounds % 2 == 0))
    return std::nullopt;
  std::optional<Program> program;
  bool varies = true;
  if (has_suspects &&
      (route.leads.empty() || !random.Chance(tuning::kFromLead))) {
    const Op& op = AllOps()[random.Weighted(weights)];
    // The single classes come first, since each case of those covers the most.
    varies = ++route.drawn[op.index] > OpCases::kRoundsOfSingles &&
             random.Chance(tuning::kInContext);
    program = CaseOf(op, random);
  } else {
    program = random.Pick(route.leads);
  }
  if (!program || !varies) return program;
  return InContext(*program, route, random).value_or(*program);
}

void Aim::NoteEntered(const Result& result) {
  for (const size_t i : result.reached) {
    Goal& goal = goals_[i];
    if (!std::exchange(goal.is_shared, true)) goal.candidates.clear();
    goal.candidates.push_back(result.pipeline);
  }
}

void Aim::NoteCommonplace(const Result& result) {
  for (const size_t i : result.reached) {
    Route& route = RouteOf(goals_[i], *result.pipeline);
    route.reached = route.is_commonplace = goals_[i].was_reached = true;
    ++goals_[i].news.modules;
  }
}

void Aim::Learn(std::span<const Candidate> programs, const Result& result) {
  if (result.pipeline == pipeline_ && programs[0].constructed &&
      !programs[0].number) {
    double& failing = RouteOf(goals_[goal_], *pipeline_).failing;
    failing += ((result.verdict.ok() ? 0 : 0.9) - failing) / tuning::kAimedPack;
  }
  if (functions_.empty()) return;
  // A pipeline that stopped may not have got to the function.
  const bool stopped = !result.verdict.ok() && (!result.verdict.differs() ||
                                                IsFailure(result.verdict.kind));
  std::set<const Op*> ops;
  for (const Candidate& each : programs) {
    for (const Statement& statement : each.program.statements)
      ops.insert(statement.op);
  }
  for (size_t i = 0; i < functions_.size(); ++i) {
    Goal& goal = goals_[i];
    const bool reached = std::ranges::binary_search(result.reached, i);
    if (!reached && ((stopped && programs.size() > 1) ||
                     !goal.routes.contains(result.pipeline)))
      continue;
    Route& route = RouteOf(goal, *result.pipeline);
    route.reached = route.reached || reached;
    route.is_commonplace = route.is_commonplace && (reached || stopped);
    goal.news.modules += reached ? 1 : 0;
    if (route.is_commonplace) continue;
    double none = 1;
    for (const Op* op : ops) none *= 1 - route.chances[op->index];
    for (const Op* op : ops) {
      double& chance = route.chances[op->index];
      const double if_missed = chance * kMissedAnyway;
      chance = reached ? std::min(kSurest, chance / (1 - none))
                       : if_missed / (if_missed + 1 - chance);
      if (reached && chance > kLead) goal.news.ops.insert(op->name);
    }
    if (!reached) continue;
    goal.was_reached = true;
    if (programs.size() > 1) continue;
    const Program& lead = programs[0].program;
    goal.news.Offer(FormatProgram(lead));
    if (route.leads.size() == kMostLeads)
      route.leads.erase(route.leads.begin());
    route.leads.push_back(lead);
  }
}

ReachMap Aim::TakeReach() {
  ReachMap reach;
  for (size_t i = 0; i < functions_.size(); ++i) {
    if (!listed_ || goals_[i].news.modules > 0)
      reach[functions_[i].name] += std::exchange(goals_[i].news, {});
  }
  listed_ = true;
  return reach;
}

Aim TakeAim(const CampaignOptions& options, Builds builds,
            const Pipelines& pipelines) {
  Checker& checker = builds.target;
  Pipelines traced = pipelines;
  std::erase_if(traced, [](const Pipeline* each) { return each->native; });
  std::vector<TargetFunction> functions;
  for (const std::string& focus : options.focus) {
    std::ranges::move(checker.worker().FunctionsAt(focus),
                      std::back_inserter(functions));
  }
  if (options.focus.empty() && options.ops.empty() && options.guided &&
      builds.baseline.given() && !traced.empty()) {
    functions =
        checker.worker().ChangedSince(builds.baseline.checker().worker());
  }
  Aim aim(functions, options.ops, pipelines, checker.device());
  if (functions.empty()) return aim;
  const Program bare = ParseProgram(kBare, "a bare program").program;
  const auto check_bare = [&](const std::vector<TargetFunction>& watched) {
    checker.worker().Watch(watched);
    return checker
        .Check(bare, Evaluate(bare, checker.device()), traced, Effort::kScreen)
        .results;
  };
  // Entering a function is the earlier sign of being on the right track, unless
  // every program does it.
  std::vector<TargetFunction> watched = functions;
  for (TargetFunction& function : watched) function.changed_lines.clear();
  bool entered = false;
  for (const Result& result : check_bare(watched)) {
    aim.NoteEntered(result);
    for (const size_t i : result.reached) watched[i] = functions[i];
    entered = entered || !result.reached.empty();
  }
  if (!entered) return aim;
  for (const Result& result : check_bare(watched)) aim.NoteCommonplace(result);
  return aim;
}

}  // namespace xf
