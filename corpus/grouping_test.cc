// Scores grouping on the known list. Entries with one description have one
// cause, and grouping sees only their programs, steps and triggers.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

#include "src/base/data.h"
#include "src/program/text.h"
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

// The counts are of pairs of entries. They are exact, so that any change to
// grouping shows, and has to be judged by the pairs that it prints.
TEST(GroupingTest, JoinsAndSplitsTheSamePairs) {
  const std::vector<Fault> entries = Entries();
  const std::vector<size_t> groups = Group(entries);
  int joined = 0;
  int related = 0;
  int both = 0;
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
  EXPECT_EQ(related, 669);
  EXPECT_EQ(both, 244) << mistakes;
  EXPECT_EQ(joined - both, 41) << mistakes;
}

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

// Some entries need state under two names, and ask little of their statements.
TEST(Grouping, NoEntryStandsForEveryWrongWrite) {
  const KnownFaults known = KnownFaults::Load({DataPath("corpus/known")});
  Fault fault{.program = ParseProgram("xf 1\n"
                                      "input x float32 [2] data=[1, 2]\n"
                                      "buffer b float32 [2] data=[2, 3]\n"
                                      "mul_.Tensor(b, x)\n"
                                      "return b\n",
                                      "test.xf")
                             .program,
              .kind = Kind::kValue};
  fault.triggers = {TriggerOf(std::vector{
      Describe(fault.program, Evaluate(fault.program, Device::kCpu))})};
  for (const char* name : {"saveload", "unflatten", "moved"}) {
    fault.affected = {fault.pipeline = &PipelineNamed(name)};
    EXPECT_FALSE(known.Excuses(fault)) << name;
  }
}

}  // namespace
}  // namespace xf
