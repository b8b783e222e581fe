#include "src/search/search.h"

#include <algorithm>

#include "src/search/tuning.h"

namespace xf {

Search::Search(const CampaignOptions& options, const Pipelines& pipelines,
               const KnownFaults& faults, Random& random)
    : options_(options), faults_(faults), random_(random) {
  for (const Pipeline* pipeline : pipelines)
    support_.emplace(pipeline, *pipeline);
}

bool Search::Admits(const Pipeline& pipeline, const Candidate& program,
                    Leave leave) const {
  if ((program.evaluation.eager.mutates_shared &&
       !pipeline.takes_shared_mutation) ||
      (program.program.ChangesLayout() && !pipeline.takes_new_layouts) ||
      support_.at(&pipeline).Refusals(program.facts) > leave.refusals)
    return false;
  return std::ranges::all_of(
      faults_.SetOffBy(program.facts, pipeline),
      [&](const KnownFaults::Triggered& each) {
        return each.fault->kind != Kind::kHang &&
               (leave.triggers || (leave.known && each.fault->known));
      });
}

// Returns the chance that the program spoils its pack.
double Search::Risk(const Pipeline& pipeline, const Candidate& program) const {
  const auto spoils = [](const KnownFaults::Triggered& each) {
    return !each.fault->pipeline->isolates || each.fault->kind <= Kind::kHang;
  };
  return !options_.Has(Mechanism::kPacks) ||
                 std::ranges::any_of(faults_.SetOffBy(program.facts, pipeline),
                                     spoils)
             ? 1
             : support_.at(&pipeline).Risk(program.facts);
}

Batch Search::Draw(ProgramSource& source, const Pipelines& leaders,
                   size_t most) {
  using enum Mode;
  latest_ = &source;
  const Pipeline& leader = *shares_[latest_].Next(leaders);
  Packer& packer = packers_[{&source, &leader}];
  const Mode turn = modes_.Next({kUsual, kPastTriggers, kRealRoute});
  mode_ = turn == kRealRoute ? turn : kUsual;
  Batch batch{.effort = turn == kRealRoute ? Effort::kNormal : Effort::kScreen};
  while (batch.programs.empty()) {
    // Thin evidence is questioned often, and thick evidence seldom.
    const Leave leave{turn == kPastTriggers, source.IgnoresTriggers(),
                      2 * tuning::kExceptions / (1 - random_.Unit())};
    std::optional<Candidate> next =
        packer.size() >= most ? std::nullopt
                              : source.Next(leader, [&](const Candidate& each) {
                                  return Admits(leader, each, leave);
                                });
    if (!next) {
      batch.programs = packer.Flush();
      batch.programs.resize(std::min(batch.programs.size(), most));
      break;
    }
    if (leave.triggers &&
        !Admits(leader, *next, {false, leave.known, leave.refusals}))
      mode_ = turn;
    const double risk = mode_ == kUsual ? Risk(leader, *next) : 1;
    batch.programs = packer.Add(*std::move(next), risk);
  }
  // A turn that finds nothing to let past must end too.
  if (mode_ != turn) modes_.Charge(turn, Seconds(leader.seconds), 1);
  batch.route = RouteOf(source, leader, batch.programs);
  return batch;
}

// The pipelines that the leader starts from run anyway. Others join where that
// saves them an export, unless the programs keep to what a back end takes.
Pipelines Search::RouteOf(const ProgramSource& source, const Pipeline& leader,
                          const std::vector<Candidate>& programs) {
  std::set<const Pipeline*> route;
  for (const Pipeline* each = &leader; each != nullptr; each = each->after) {
    if (support_.contains(each)) route.insert(each);
  }
  payers_ = {{&leader, leader.seconds}};
  for (const auto& [pipeline, support] : support_) {
    double risk = 0;
    const auto suits = [&](const Candidate& each) {
      return source.Wants(*pipeline, each) &&
             Admits(*pipeline, each, {.known = source.IgnoresTriggers()}) &&
             (programs.size() == 1 ||
              (risk += Risk(*pipeline, each)) < 2 * tuning::kPackRisk);
    };
    if (options_.Has(Mechanism::kPacks) && !programs.empty() &&
        pipeline->after != nullptr && !route.contains(pipeline) &&
        route.contains(pipeline->after) &&
        (leader.sources.empty() || leader.sources == pipeline->sources) &&
        shares_[latest_].LeadOf(pipeline) < tuning::kLongestLead &&
        std::ranges::all_of(programs, suits)) {
      route.insert(pipeline);
      payers_[pipeline] = pipeline->seconds - pipeline->after->seconds;
    }
  }
  return {route.begin(), route.end()};
}

void Search::Hear(const Execution& execution) {
  for (const auto& [program, pipeline, verdict, against] : execution.answers) {
    if (support_.contains(pipeline) && (options_.Has(Mechanism::kSupport) ||
                                        verdict.ok() || verdict.differs()))
      support_.at(pipeline).Record(program->facts, verdict, against);
  }
}

void Search::Charge(Seconds cost) {
  modes_.Charge(mode_, cost, mode_ == Mode::kUsual ? 1 : tuning::kUnusualTime);
  double total = 0;
  for (auto& [pipeline, seconds] : payers_)
    total += seconds = std::max(seconds, 0.01);
  for (const auto& [pipeline, seconds] : payers_) {
    shares_[latest_].Charge(pipeline, cost * seconds / total, pipeline->share);
  }
}

}  // namespace xf
