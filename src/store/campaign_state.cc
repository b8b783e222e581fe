#include "src/store/campaign_state.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <random>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/store/backlog.h"
#include "src/store/damage.h"
#include "src/store/finding_folder.h"

namespace xf {

CampaignState::CampaignState(Path folder)
    : folder_(std::move(folder)), lock_(folder_), corpus_(folder_ / "corpus") {
  const std::vector<std::string> damage = SetAsideDamage(folder_);
  if (std::filesystem::exists(SummaryFile())) {
    summary_ = ReadSummary(SummaryFile());
  } else {
    AddUp(ReadRunRecords(folder_));
  }
  if (!summary_.timeline.empty())
    earlier_time_ = Seconds(summary_.timeline.back().seconds);
  Survey();
  inherited_ = Unsettled();
  // What a killed or broken run found has not been read yet, so it stays new.
  const bool was_read = summary_.ended && summary_.broken.empty();
  for (const Fault& finding : findings_) {
    earlier_hits_[finding.id] = finding.hits;
    if (!was_read) continue;
    if (summary_.gone.contains(finding.id)) {
      summary_.earlier.erase(finding.id);
    } else {
      summary_.earlier.insert(finding.id);
    }
  }
  if (was_read) summary_.fixed.clear();
  summary_.still_present.clear();
  summary_.changed.clear();
  summary_.skipped.clear();
  summary_.uncompared.clear();
  summary_.shared.clear();
  summary_.aim.clear();
  summary_.unexamined_counted.clear();
  summary_.record = {};
  summary_.warnings.clear();
  for (const std::string& warning : damage) summary_.Warn(warning);
  summary_.broken.clear();
  summary_.ended = false;
}

Random CampaignState::BeginRun(const CampaignOptions& options) {
  run_id_ = NewRunId();
  run_.seed = options.seed.value_or(std::random_device()());
  summary_.seeds.push_back(run_.seed);
  summary_.device = options.checker.device;
  summary_.baseline.clear();
  summary_.question = options.question;
  if (options.shard.count > 1)
    summary_.record.shards = {{options.shard.count, {options.shard.number}}};

  // A resumed run with the same seed must not repeat the last one's programs.
  return Random(run_.seed, summary_.seeds.size());
}

void CampaignState::Count(const Tally& tally) {
  summary_.tally += tally;
  run_.tally += tally;
}

void CampaignState::NoteRecheck(const std::string& id, Rechecked status) {
  for (const auto& [ids, wanted] :
       {std::pair{&summary_.still_present, Rechecked::kPresent},
        {&summary_.fixed, Rechecked::kFixed},
        {&summary_.changed, Rechecked::kChanged}}) {
    const auto place = std::ranges::lower_bound(*ids, id);
    const bool listed = place != ids->end() && *place == id;
    if (status == wanted && !listed) ids->insert(place, id);
    if (status != wanted && listed) ids->erase(place);
  }
}

void CampaignState::NoteRun(
    const Summary& theirs,
    const std::function<std::string(const std::string&)>& id_here) {
  for (const std::string& id : theirs.fixed)
    NoteRecheck(id_here(id), Rechecked::kFixed);
  for (const std::string& id : theirs.changed)
    NoteRecheck(id_here(id), Rechecked::kChanged);
  for (const std::string& id : theirs.still_present)
    NoteRecheck(id_here(id), Rechecked::kPresent);
  for (const auto& [reason, count] : theirs.unexamined_counted)
    summary_.unexamined_counted[reason] += count;
  for (const std::string& warning : theirs.warnings) summary_.Warn(warning);
  summary_.uncompared.insert(theirs.uncompared.begin(),
                             theirs.uncompared.end());
  if (!theirs.shared.empty()) summary_.shared = theirs.shared;
  summary_.AddReach(theirs.aim);
  if (!theirs.baseline.empty()) summary_.baseline = theirs.baseline;
}

bool CampaignState::Drop(const std::set<std::string>& settled) {
  for (const Path& file : Backlog(folder_).Files()) {
    if (settled.contains(file.filename())) std::filesystem::remove(file);
  }
  bool any = false;
  for (const Path& finding : ListFolder(folder_ / "findings")) {
    const std::string id = finding.filename();
    if (!id.ends_with(kUnreducedSuffix) || !settled.contains(id)) continue;
    Withdraw(folder_, id);
    any = true;
  }
  return any;
}

std::set<std::string> CampaignState::Unsettled() const {
  std::set<std::string> names;
  for (const Path& file : Backlog(folder_).Files())
    names.insert(file.filename());
  for (const Fault& finding : findings_) {
    if (finding.IsUnreduced()) names.insert(finding.id);
  }
  return names;
}

// Whatever the jobs have counted, the folder knows which differences still
// wait: those of a killed job, and those of earlier runs.
void CampaignState::SurveyBacklog() {
  Pipelines pipelines;
  for (const auto& [name, counts] : summary_.record.pipelines)
    pipelines.push_back(&StoredPipeline(name));
  int64_t pending = 0;
  summary_.unexamined_kept.clear();
  for (const Backlog::Entry& entry : Backlog(folder_).Entries()) {
    ++summary_.unexamined_kept[entry.reason];
    pending += entry.Concerns(pipelines, summary_.device) ? 1 : 0;
  }
  DifferenceCounts& differences = summary_.record.differences;
  differences.seen +=
      pending - std::exchange(differences.endings[Ending::kPending], pending);
}

void CampaignState::AddUp(const RunRecords& runs) {
  summary_.tally = {};
  summary_.seeds.clear();
  earlier_time_ = {};
  for (const auto& [id, run] : runs) {
    summary_.tally += run.tally;
    summary_.seeds.push_back(run.seed);
    earlier_time_ += Seconds(run.seconds);
  }
}

std::string CampaignState::Status(const CampaignOptions& options,
                                  int news) const {
  const double elapsed = (Now() - started_).count();
  const std::string of =
      options.time ? fmt::format(" of {:.0f}", options.time->count()) : "";
  if (run_.tally.programs + run_.tally.cases == 0)
    return fmt::format("[{:.0f}{} s] starting", elapsed, of);
  return fmt::format("[{:.0f}{} s] {}, {}", elapsed, of, summary_.tally.Words(),
                     Plural(news, "new fault"));
}

// Takes in what is on disk.
void CampaignState::Survey() {
  std::set<std::string> stood;
  for (const Fault& finding : findings_) {
    if (!summary_.gone.contains(finding.id)) stood.insert(finding.id);
  }
  findings_ = ReadFindings(folder_);
  summary_.gone.clear();
  for (const Fault& finding : findings_) {
    if (LastSeen::Read(folder_ / "findings" / finding.id, finding).fixed)
      summary_.gone.insert(finding.id);
    // That it is fixed is news, even if nobody had read of it yet.
    if (stood.contains(finding.id) && summary_.gone.contains(finding.id))
      summary_.earlier.insert(finding.id);
    // A later run of it, here or on another machine, overrules a recheck.
    std::erase(summary_.gone.contains(finding.id) ? summary_.still_present
                                                  : summary_.fixed,
               finding.id);
  }
  SurveyBacklog();
  corpus_.Refresh();
  summary_.lines = static_cast<int64_t>(corpus_.CountLines(summary_.versions));
  summary_.corpus = std::ssize(corpus_.entries());
}

void CampaignState::Save() {
  Survey();
  if (!run_id_.empty()) {
    const double cpu = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
    Count({.seconds = {{"supervise", cpu - std::exchange(own_cpu_, cpu)}}});
    run_.seconds = (Now() - started_).count();
    for (const Fault& finding : findings_) {
      if (const int64_t hits = finding.hits - earlier_hits_[finding.id];
          hits > 0)
        run_.hits[finding.id] = hits;
    }
    run_.settled = inherited_;
    for (const std::string& name : Unsettled()) run_.settled.erase(name);
    WriteRunRecord(folder_, run_id_, run_);
  }
  Extend(summary_.timeline, {.seconds = earlier_time_.count() + run_.seconds,
                             .programs = summary_.tally.programs,
                             .traced = summary_.tally.traced,
                             .lines = summary_.lines,
                             .corpus = summary_.corpus,
                             .findings = std::ssize(findings_)});
  WriteFile(SummaryFile(), SummaryJson(summary_, findings_));
}

CampaignResult CampaignState::Close(const Reporter& report) {
  // On a full disk, this and the drafts make room for the summary.
  corpus_.Minimise();
  std::error_code ignored;
  std::filesystem::remove_all(ScratchOf(folder_), ignored);
  summary_.ended = true;
  try {
    Save();
    report(folder_);
  } catch (const HarnessError& error) {
    if (summary_.broken.empty()) summary_.broken = error.what();
  }
  return {summary_, findings_};
}

}  // namespace xf
