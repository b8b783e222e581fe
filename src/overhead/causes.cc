#include "src/overhead/causes.h"

#include <algorithm>
#include <optional>

#include "src/overhead/metrics.h"
#include "src/overhead/workloads.h"

namespace xf::overhead {
namespace {

constexpr size_t kMostFunctions = 3;

CallCount CountIn(const Profile& profile, const std::string& function) {
  const auto found = profile.find(function);
  return found == profile.end() ? CallCount() : found->second;
}

// One more call can make hundreds of functions grow, those under it and those
// above it. The one at fault holds most of the growth, as its callers do, and
// unlike them had little before.
std::vector<Growth> WhatGrew(const Profile& before, const Profile& after) {
  std::vector<Growth> grown;
  int64_t most = 0;
  for (const auto& [name, count] : after) {
    const size_t colon = name.rfind(':');
    grown.push_back({name.substr(0, colon), name.substr(colon + 1),
                     CountIn(before, name), count});
    most = std::max(most, count.within - grown.back().before.within);
  }
  // Dynamo's counts move by a few from run to run.
  if (static_cast<double>(most) <=
      kPythonCalls.margin.value_or(Margin()).amount)
    return {};
  std::erase_if(grown, [&](const Growth& each) {
    return (each.after.within - each.before.within) * 2 < most;
  });
  std::ranges::stable_sort(grown, {}, [](const Growth& each) {
    return static_cast<double>(each.before.within + 1) /
           static_cast<double>(each.after.within);
  });
  grown.resize(std::min(grown.size(), kMostFunctions));
  return grown;
}

// Only the smallest benchmark of a series is profiled, and it speaks for all.
std::optional<std::string> ProfiledFor(const std::string& benchmark,
                                       const Profiles& before,
                                       const Profiles& after) {
  std::optional<Case> sibling = Case::Parse(benchmark);
  if (!sibling) return std::nullopt;
  for (const int size : kSizes) {
    sibling->variant.size = size;
    const std::string name = sibling->Name();
    if (before.contains(name) && after.contains(name)) return name;
  }
  return std::nullopt;
}

Cause CauseOf(const Change& change, const Profiles& before,
              const Profiles& after) {
  const auto profiled = ProfiledFor(change.benchmark, before, after);
  Cause cause{.regressions = {change}};
  if (profiled)
    cause.functions = WhatGrew(before.at(*profiled), after.at(*profiled));
  if (!cause.functions.empty()) return cause;
  if (change.metric.empty()) {
    // The stages after one that fails repeat its error, behind its name.
    constexpr std::string_view kPassedOn = " failed: ";
    const size_t end = change.error.find(kPassedOn);
    const bool passed_on =
        end != std::string::npos && end == change.error.find(' ');
    cause.note = change.error.substr(passed_on ? end + kPassedOn.size() : 0);
  } else {
    cause.note = profiled ? "No Python function was called more often."
                          : "The two runs have no counts of calls for these.";
  }
  return cause;
}

bool Overlap(const Cause& a, const Cause& b) {
  if (a.functions.empty() || b.functions.empty())
    return a.functions.size() == b.functions.size() && a.note == b.note;
  return std::ranges::find_first_of(
             a.functions, b.functions, [](const Growth& x, const Growth& y) {
               return x.function == y.function && x.file == y.file;
             }) != a.functions.end();
}

// Whether the change is to all of a stage's benchmarks together, one of which
// has this cause.
bool Pools(const Change& change, const Cause& cause) {
  return std::ranges::any_of(cause.regressions, [&](const Change& member) {
    const std::optional<Case> parsed = Case::Parse(member.benchmark);
    return parsed && change.benchmark == PooledName(parsed->stage);
  });
}

}  // namespace

std::vector<Cause> GroupByCause(const std::vector<Change>& regressions,
                                const Profiles& before, const Profiles& after) {
  std::vector<Cause> causes;
  for (const Change& change : regressions) {
    Cause own = CauseOf(change, before, after);
    const auto same = std::ranges::find_if(causes, [&](const Cause& cause) {
      return Pools(change, cause) || Overlap(own, cause);
    });
    if (same == causes.end()) {
      causes.push_back(std::move(own));
    } else {
      same->regressions.push_back(change);
    }
  }
  std::ranges::stable_sort(causes, std::greater(), [](const Cause& cause) {
    return cause.regressions.size();
  });
  return causes;
}

}  // namespace xf::overhead
