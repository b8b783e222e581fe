#include "src/campaign/rechecks.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/program/text.h"

namespace xf {

// Turns go by name, since the jobs read the folder at different moments, and so
// may have different lists.
std::deque<std::string> Rechecks::Own(
    const std::vector<std::string>& ids) const {
  std::deque<std::string> own;
  std::ranges::copy_if(
      ids, std::back_inserter(own), [&](const std::string& id) {
        const Fault& fault = *store_.Find(id);
        // Whether a known fault is still there says nothing of regressions.
        return job_.Has(StableHash(id)) &&
               findings_.PipelineFor(fault) != nullptr &&
               !(fault.known && triager_.question() == Question::kRegression);
      });
  return own;
}

bool Rechecks::IsDue(const std::string& id) const {
  return !store_.statuses().contains(id) && store_.Find(id) != nullptr;
}

void Rechecks::Recheck(const std::string& id) {
  store_.Refresh();
  if (IsDue(id)) findings_.Recheck(id);
}

std::vector<Difference> Rechecks::Run(const Program& program,
                                      Pipelines pipelines,
                                      const Pipelines& passed) {
  Checker& checker = findings_.builds().target;
  std::optional<Candidate> candidate = MakeCandidate(program, checker.device());
  if (!candidate || pipelines.empty()) return {};
  std::ranges::sort(pipelines);
  const Batch batch{
      {*std::move(candidate)}, std::move(pipelines), Effort::kNormal};
  const Execution execution = executor_.Run(batch);
  corpus_.Offer(execution, checker.versions());
  std::vector<Difference> differences = execution.Differences();
  for (const auto& [member, pipeline, verdict, against] : execution.answers) {
    if (differences.empty() && verdict.refuses() && !against.known() &&
        std::ranges::count(passed, pipeline) > 0)
      differences.push_back({member->program, pipeline, verdict});
  }
  return differences;
}

void Rechecks::Begin(const Pipelines& pipelines,
                     const std::vector<Backlog::Entry>& backlog) {
  auto [checker, baseline] = findings_.builds();
  const auto has_time = [&] { return Now() < checker.options().deadline; };
  // A job's successor starts with what the supervisor last read.
  store_.Refresh();
  const Store::Due due =
      store_.DueForRecheck(checker.versions(), baseline.given());
  urgent_ = Own(due.at_once);
  faults_ = Own(due.later);
  for (const std::string& id : Own(due.regressions)) Recheck(id);
  for (; !urgent_.empty() && has_time(); urgent_.pop_front())
    Recheck(urgent_.front());
  faults_.insert(faults_.begin(), urgent_.begin(), urgent_.end());
  for (const auto& [name, entry] : corpus_.entries()) {
    if (job_.Has(StableHash(name)) &&
        std::ranges::count(pipelines, entry.pipeline) > 0)
      programs_.push_back(name);
  }

  std::vector<std::string> unreduced;
  for (const auto& [id, fault] : store_.faults().faults()) {
    // Without the baseline, a regression could be taken for a known fault, and
    // with it an old fault would be dropped.
    const bool is_asked_about = fault.IsRegression()
                                    ? baseline.given()
                                    : triager_.question() == Question::kNew;
    if (fault.IsUnreduced() && !fault.known && is_asked_about)
      unreduced.push_back(id);
  }
  for (const std::string& id : Own(unreduced)) {
    if (!has_time()) return;
    if (store_.Find(id) == nullptr) continue;  // Its reduction has replaced it.
    const Fault fault = *store_.Find(id);
    const auto differences =
        Run(fault.program, {fault.pipeline},
            fault.kind == Kind::kUnsupported ? fault.affected : Pipelines());
    differences.empty() ? Recheck(id) : triager_.Take({differences[0]}, id);
  }
  for (const Backlog::Entry& entry : backlog) {
    const auto& [file, text, reason, seen] = entry;
    if (!has_time() || !std::filesystem::exists(file) ||
        !entry.Concerns(pipelines, checker.device()))
      continue;
    const bool was_refused =
        !seen.verdicts.empty() &&
        seen.verdicts.begin()->second == kOutcomeName(Outcome::kUnsupported);
    const std::vector<Difference> differences =
        Run(ParseProgram(text, file.string()).program,
            seen.verdicts.empty() ? pipelines : seen.pipelines(),
            was_refused ? seen.pipelines() : Pipelines());
    if (differences.empty()) findings_.record.Count(Ending::kGone);
    // The triager keeps each under a name of its own from here on.
    const Backlog kept(store_.folder());
    for (const Difference& difference : differences)
      kept.Save(difference, checker.device());
    if (std::ranges::none_of(differences, [&](const Difference& each) {
          return kept.FileOf(each) == file;
        }))
      std::filesystem::remove(file);
    triager_.Take(differences);
  }
}

// Findings come first. Then the corpus and the known faults take turns.
void Rechecks::RunNext() {
  const bool has_finding =
      !faults_.empty() && store_.HasFinding(faults_.front());
  if (programs_.empty() || has_finding ||
      (!faults_.empty() &&
       !std::exchange(is_programs_turn_, !is_programs_turn_))) {
    Recheck(faults_.front());
    faults_.pop_front();
    return;
  }
  const std::string name = std::move(programs_.front());
  programs_.pop_front();
  if (!corpus_.entries().contains(name)) return;
  const Corpus::Entry entry = corpus_.entries().at(name);
  Pipelines route =
      entry.passed.empty() ? Pipelines{entry.pipeline} : entry.passed;
  std::erase_if(route, [&](const Pipeline* each) {
    return !findings_.builds().target.Unavailable(*each).empty();
  });
  triager_.Take(Run(entry.program, route, entry.passed));
  // If it reaches new lines on these versions, it has a new entry.
  if (entry.target != Corpus::TargetOf(findings_.builds().target.versions()))
    corpus_.Remove(name);
}

int64_t Rechecks::CountLeft() const {
  return std::ranges::count_if(
      faults_, [&](const std::string& id) { return IsDue(id); });
}

bool Rechecks::HasUnjudged() const {
  return std::ranges::any_of(urgent_, [&](const std::string& id) {
    return IsDue(id) && !store_.Find(id)->known;
  });
}

}  // namespace xf
