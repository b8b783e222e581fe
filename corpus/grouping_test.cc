// Scores grouping on the known list. Entries with one description have one
// cause, and grouping sees only their programs, steps and triggers.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>

#include "src/base/data.h"
#include "src/triage/cause.h"
#include "src/triage/identity.h"
#include "src/triage/known.h"

namespace xf {
namespace {

std::vector<Fault> Entries() {
  std::vector<Fault> entries;
  const KnownFaults known = KnownFaults::Load({DataPath("corpus/known")});
  for (const auto& [id, fault] : known.faults()) entries.push_back(fault);
  return entries;
}

// Files each entry as a campaign would a new fault, and returns its finding.
std::vector<size_t> Group(std::vector<Fault> entries) {
  std::deque<Fault> findings;
  std::vector<Comparable> comparable;
  std::vector<size_t> groups;
  for (Fault& entry : entries) {
    entry.known = false;
    entry.cause = CauseOf(entry);
    const Comparable hit(entry);
    const size_t twin = std::ranges::find_if(comparable,
                                             [&](const Comparable& a) {
                                               return IsDuplicate(a, hit);
                                             }) -
                        comparable.begin();
    groups.push_back(twin);
    if (twin == findings.size()) {
      comparable.emplace_back(findings.emplace_back(entry));
    } else {
      Absorb(findings[twin], entry);
      comparable[twin] = findings[twin];
    }
  }
  return groups;
}

class GroupingTest : public testing::TestWithParam<unsigned> {};

// Both figures are over pairs of entries.
TEST_P(GroupingTest, HasPrecisionAndRecall) {
  std::vector<Fault> entries = Entries();
  std::ranges::shuffle(entries, std::mt19937(GetParam()));
  const std::vector<size_t> groups = Group(entries);
  double joined = 0;
  double related = 0;
  double both = 0;
  std::string mistakes;
  for (size_t i = 0; i < entries.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const bool is_joined = groups[i] == groups[j];
      const bool is_related = entries[i].description == entries[j].description;
      joined += is_joined ? 1 : 0;
      related += is_related ? 1 : 0;
      both += is_joined && is_related ? 1 : 0;
      if (is_joined != is_related) {
        mistakes += fmt::format("{} {} {}\n", is_joined ? "joined" : "split",
                                entries[j].id, entries[i].id);
      }
    }
  }
  fmt::println("{} entries, {} findings, precision {:.3f}, recall {:.3f}",
               entries.size(), std::ranges::max(groups) + 1, both / joined,
               both / related);
  EXPECT_GE(both / joined, 0.92) << mistakes;
  EXPECT_GE(both / related, 0.42) << mistakes;
}

INSTANTIATE_TEST_SUITE_P(Orders, GroupingTest, testing::Values(1U, 2U, 3U));

TEST(KnownListTest, EntriesShareTheirCauseIfAndOnlyIfTheirDescription) {
  std::map<std::string, std::string> causes;
  std::map<std::string, std::string> descriptions;
  for (const Fault& entry : Entries()) {
    EXPECT_EQ(causes.emplace(entry.description, entry.cause).first->second,
              entry.cause)
        << entry.id;
    EXPECT_EQ(
        descriptions.emplace(entry.cause, entry.description).first->second,
        entry.description)
        << entry.id;
  }
}

}  // namespace
}  // namespace xf
