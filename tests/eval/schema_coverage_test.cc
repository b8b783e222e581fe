#include "src/eval/schema_coverage.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "src/base/text.h"

namespace xf {
namespace {

TEST(SchemaCoverageTest, EachOpIsCoveredOrExcludedWithAReason) {
  const std::vector<OpCoverage> coverage = SchemaCoverage();
  for (const OpCoverage& op : coverage) {
    EXPECT_EQ(op.covered, op.reason.empty()) << op.group << " " << op.name;
  }
  for (const auto& [name, group] : {std::pair("unfold", "view"),
                                    {"split.Tensor", "view"},
                                    {"new_full", "creation"},
                                    {"to.other", "conversion"}}) {
    const auto found = std::ranges::find(coverage, name, &OpCoverage::name);
    ASSERT_NE(found, coverage.end()) << name;
    EXPECT_EQ(found->group, group);
  }
}

TEST(SchemaCoverageTest, NoExclusionIsStale) {
  const std::vector<OpCoverage> coverage = SchemaCoverage();
  for (const Exclusion& exclusion : Exclusions()) {
    for (const std::string& entry : Split(exclusion.stems, ' ')) {
      int matches = 0;
      for (const OpCoverage& op : coverage) {
        const std::string full =
            Contains(op.name, ".") ? op.name : op.name + ".";
        if (full != entry && !full.starts_with(entry + ".")) continue;
        ++matches;
        EXPECT_FALSE(op.covered) << op.name;
      }
      EXPECT_GT(matches, 0) << entry;
    }
  }
}

TEST(SchemaCoverageTest, EveryRowNamesExactlyItsSchemasArguments) {
  for (const Op& op : AllOps()) {
    if (op.Has(kPythonOnly)) continue;
    std::vector<std::string> names;
    for (const Param& param : op.params) names.push_back(param.name);
    EXPECT_EQ(SchemaArguments(op), names) << op.name;
  }
}

TEST(SchemaCoverageTest, HasFortyDistinctInPlaceOps) {
  std::set<std::string_view> stems;
  for (const Op& op : AllOps()) {
    if (op.family == Family::kInPlace) stems.insert(op.Stem());
  }
  EXPECT_GE(stems.size(), 40U);
}

}  // namespace
}  // namespace xf
