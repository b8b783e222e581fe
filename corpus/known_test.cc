// Each known fault must still occur on the pinned targets, and be recognised.

#include "src/triage/known.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "src/base/data.h"
#include "src/target/checker.h"
#include "src/triage/cause.h"
#include "src/triage/identity.h"

namespace xf {
namespace {

const KnownFaults& Known() {
  static const KnownFaults kKnown =
      KnownFaults::Load({DataPath("corpus/known")});
  return kKnown;
}

std::vector<std::string> Ids() {
  std::vector<std::string> ids;
  for (const auto& [id, fault] : Known().faults()) ids.push_back(id);
  return ids;
}

class KnownFaultTest : public testing::TestWithParam<std::string> {
 protected:
  // One worker for each device serves every case.
  static Checker& CheckerFor(Device device) {
    return checkers
        .try_emplace(
            device,
            CheckerOptions{.device = device,
                           .pipelines = DefaultPipelines(Use::kCampaigns)})
        .first->second;
  }
  static void TearDownTestSuite() { checkers.clear(); }

  static inline std::map<Device, Checker> checkers;
  const Fault& fault_ = Known().faults().at(GetParam());
};

TEST_P(KnownFaultTest, IsDescribedAndMatchesItsOwnTrigger) {
  EXPECT_FALSE(fault_.description.empty());
  const Evaluation evaluation = Evaluate(fault_.program, fault_.device);
  ASSERT_TRUE(evaluation.valid()) << evaluation.rejection->reason;
  const Facts facts = Describe(fault_.program, evaluation);
  EXPECT_TRUE(std::ranges::any_of(fault_.triggers, [&](const Trigger& trigger) {
    return Match(trigger, facts).has_value();
  }));
}

TEST_P(KnownFaultTest, StillOccurs) {
  if (fault_.pipeline->use == Use::kOnRequest)
    GTEST_SKIP() << "its pipeline runs only on request";
  if (fault_.flaky) GTEST_SKIP() << "it does not repeat every time";
  const bool has_site = !fault_.site.empty();
  const Result result =
      CheckerFor(fault_.device)
          .Blame(fault_.program, *fault_.pipeline, fault_.kind);
  const Verdict& verdict = result.verdict;
  EXPECT_TRUE(FailsAsRecorded(fault_, result))
      << kOutcomeName(verdict.outcome) << ": " << verdict.detail << "\n"
      << verdict.signature << OriginOf(result).site;
  if (!has_site && fault_.signature.empty())
    EXPECT_EQ(verdict.detail, fault_.detail);
  Fault blamed = fault_;
  blamed.step = result.step;
  EXPECT_EQ(CauseOf(blamed), CauseOf(fault_)) << DescribeCause(blamed);
}

INSTANTIATE_TEST_SUITE_P(Corpus, KnownFaultTest, testing::ValuesIn(Ids()),
                         [](const auto& info) {
                           std::string name = info.param;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace xf
