#include "src/store/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/search/sweep_progress.h"
#include "src/store/backlog.h"
#include "src/store/finding_merger.h"

namespace xf {
namespace {

namespace fs = std::filesystem;

struct Campaign {
  Path folder;
  Summary summary;
  std::vector<Located> findings;
  RunRecords runs;
  // Its findings have these ids once joined.
  std::map<std::string, std::string> new_ids;

  std::string NewId(const std::string& id) const {
    return new_ids.contains(id) ? new_ids.at(id) : id;
  }
};

// A folder without records, as `reduce` leaves one, is taken as a single run
// that is named after its contents.
RunRecords RunsOf(const Path& folder, const Summary& summary,
                  const std::vector<Located>& findings) {
  RunRecords runs = ReadRunRecords(folder);
  if (!runs.empty() || (findings.empty() && summary.tally.programs == 0))
    return runs;
  RunRecord whole{.seed = summary.seeds.empty() ? 0 : summary.seeds[0],
                  .tally = summary.tally};
  std::string contents = fmt::format(
      "{} {} {}", whole.seed, whole.tally.statements, whole.tally.digest);
  for (const Located& finding : findings) {
    whole.hits[finding.fault.id] = finding.fault.hits;
    contents += fmt::format(" {} {}", finding.fault.id, finding.last.at);
  }
  return {{fmt::format("0-{:016x}", StableHash(contents)), whole}};
}

Campaign ReadCampaign(const Path& folder) {
  const bool has_summary = fs::exists(folder / "summary.json");
  if (!has_summary && !fs::is_directory(folder / "findings"))
    throw InputError(
        folder.string() +
        ": holds no campaign: it has neither summary.json nor findings");
  Campaign part{.folder = folder, .findings = LocateFindings(folder)};
  if (has_summary) part.summary = ReadSummary(folder / "summary.json");
  part.runs = RunsOf(folder, part.summary, part.findings);
  return part;
}

// The first finding of a cause is the one that is kept, so the best go first.
void JoinFindings(std::vector<Campaign>& parts, FindingMerger& merger) {
  std::vector<std::pair<Campaign*, const Located*>> queue;
  for (Campaign& part : parts) {
    for (const Located& finding : part.findings)
      queue.emplace_back(&part, &finding);
  }
  std::ranges::stable_sort(queue, {}, [](const auto& entry) {
    const Fault& fault = entry.second->fault;
    return std::tuple(!fault.IsRegression(), !fault.known, fault.flaky,
                      !fault.minimal, fault.program.statements.size());
  });
  for (const auto& [part, finding] : queue)
    part->new_ids[finding->fault.id] = merger.Add(*finding).id;
}

// Of two records of one run, one was copied while it still ran.
void JoinRuns(const Campaign& part, RunRecords& runs) {
  for (const auto& [id, theirs] : part.runs) {
    if (runs.contains(id) && runs.at(id).seconds >= theirs.seconds) continue;
    RunRecord& run = runs[id] = theirs;
    run.hits.clear();
    for (const auto& [finding, hits] : theirs.hits)
      run.hits[part.NewId(finding)] += hits;
  }
}

// Totals are worked out afresh, so that a merge that was killed can be redone.
void AddUp(const RunRecords& runs, CampaignState& state,
           FindingMerger& merger) {
  state.AddUp(runs);
  std::map<std::string, int64_t> hits;
  for (const auto& [id, run] : runs) {
    WriteRunRecord(state.folder(), id, run);
    for (const auto& [finding, count] : run.hits) hits[finding] += count;
  }
  merger.RaiseHits(hits);
}

// A folder that has a run, and still holds what that run settled, has met it
// again since.
std::set<std::string> MetAgain(const Campaign& part) {
  std::set<std::string> names;
  for (const auto& [id, run] : part.runs) {
    for (const std::string& name : run.settled) {
      if (HoldsUnsettled(part.folder, name)) names.insert(name);
    }
  }
  return names;
}

// The merge is no more to be trusted than the least of its parts.
void CarryStatus(const Path& folder, const Summary& theirs, Summary& summary) {
  if (!theirs.broken.empty() && summary.broken.empty()) {
    summary.broken = fmt::format("the latest run in {} broke: {}",
                                 folder.string(), theirs.broken);
  }
}

}  // namespace

CampaignResult Merge(const std::vector<Path>& folders, const Path& out,
                     std::optional<Question> gate, const Reporter& report) {
  std::vector<Campaign> parts;
  Summary status{.question = Question::kRegression};
  std::set<std::string> latest_runs;
  for (const Path& folder : folders) {
    Campaign part = ReadCampaign(folder);
    CarryStatus(folder, part.summary, status);
    if (part.summary.question == Question::kNew)
      status.question = Question::kNew;
    if (part.runs.empty() ||
        latest_runs.insert(part.runs.rbegin()->first).second)
      status.record += RecordOf(part.summary, " in " + folder.string());
    if (gate == Question::kRegression && part.summary.baseline.empty() &&
        part.summary.broken.empty()) {
      throw InputError(
          folder.string() +
          ": its latest run had no --baseline, so it cannot show a regression");
    }
    if (!fs::exists(out) || !fs::equivalent(folder, out))
      parts.push_back(std::move(part));
  }
  // The latest has the last word on versions and rechecks.
  std::ranges::stable_sort(parts, {}, [](const Campaign& part) {
    return part.runs.empty() ? "" : part.runs.rbegin()->first;
  });

  CampaignState state(out);
  Summary& summary = state.summary();
  summary.broken = status.broken;
  summary.record = status.record;
  summary.record.joined = true;
  summary.question = gate.value_or(status.question);
  const bool is_fresh = summary.timeline.empty();
  RunRecords runs = is_fresh ? ReadRunRecords(out)
                             : RunsOf(out, summary, LocateFindings(out));
  std::set<std::string> met_again = MetAgain({.folder = out, .runs = runs});
  for (const Campaign& part : parts) met_again.merge(MetAgain(part));
  FindingMerger merger(out);
  JoinFindings(parts, merger);
  for (const Campaign& part : parts) {
    merger.AddCorpusOf(part.folder);
    SweepProgress::Merge(part.folder, out);
    Backlog(out).AddThoseOf(part.folder);
    JoinRuns(part, runs);
    if (summary.timeline.empty()) summary.timeline = part.summary.timeline;
    // To a campaign that has been read before, whatever it lacked is new.
    for (const std::string& id : part.summary.earlier) {
      if (is_fresh) summary.earlier.insert(part.NewId(id));
    }
    state.NoteRun(part.summary,
                  [&](const std::string& id) { return part.NewId(id); });
    if (part.summary.versions.empty() || part.runs.empty() ||
        part.runs.rbegin()->first < runs.rbegin()->first)
      continue;
    summary.versions = part.summary.versions;
    summary.device = part.summary.device;
  }
  AddUp(runs, state, merger);
  std::set<std::string> settled;
  for (const auto& [id, run] : runs)
    settled.insert(run.settled.begin(), run.settled.end());
  for (const std::string& name : met_again) settled.erase(name);
  state.Drop(settled);
  return state.Close(report);
}

}  // namespace xf
