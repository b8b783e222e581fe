#include "src/search/suite_source.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/program/text.h"

namespace xf {

SuiteSource::SuiteSource(Suite& suite, const Pipelines& pipelines, Shard shard,
                         Shard job, bool ignores_triggers)
    : suite_(suite),
      shard_(shard),
      job_(job),
      ignores_triggers_(ignores_triggers) {
  for (const Pipeline* pipeline : pipelines) places_[pipeline];
}

Pipelines SuiteSource::Leaders() {
  Pipelines leaders;
  for (const auto& [pipeline, place] : places_) {
    if (!suite_.complete() || place.next < suite_.cases().size())
      leaders.push_back(pipeline);
  }
  return leaders;
}

// It constructs at most one section of the suite, so that a turn stays short.
std::optional<Candidate> SuiteSource::Next(const Pipeline& pipeline,
                                           const Filter& admits) {
  Place& place = places_.at(&pipeline);
  if (place.next == suite_.cases().size()) suite_.Grow();
  while (place.next < suite_.cases().size()) {
    const size_t number = place.next++;
    const Case& each = suite_.cases()[number];
    if (place.IsDone(number) || !shard_.Has(number) ||
        !job_.Has(StableHash(each.row) >> 32))
      continue;
    std::optional<Candidate> candidate =
        MakeCandidate(ParseProgram(each.text, "a case of the sweep").program,
                      suite_.device());
    if (!candidate) continue;
    candidate->number = number;
    if (admits(*candidate)) return candidate;
  }
  return std::nullopt;
}

bool SuiteSource::Wants(const Pipeline& pipeline,
                        const Candidate& program) const {
  return places_.contains(&pipeline) &&
         !places_.at(&pipeline).IsDone(program.number.value());
}

void SuiteSource::Hear(const Execution& execution) {
  for (const Execution::Answer& answer : execution.answers) {
    const std::optional<size_t> number = answer.program->number;
    if (!number || !places_.contains(answer.pipeline)) continue;
    std::vector<bool>& bits = done(*answer.pipeline);
    bits.resize(std::max(bits.size(), *number + 1));
    bits[*number] = true;
  }
}

}  // namespace xf
