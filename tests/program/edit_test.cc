#include "src/program/edit.h"

#include <gtest/gtest.h>

#include "src/program/python.h"
#include "src/program/text.h"

namespace xf {
namespace {

class EditTest : public testing::Test {
 protected:
  std::string Code() const { return PrintOneLine(program_, Device::kCpu); }

  Program program_ = ParseProgram(R"(xf 1
      input owner float32 [4] data=[1]
      input x float32 [2] base=owner
      input spare float32 [2] data=[1]
      a = neg(x)
      b = zeros(a.shape)
      add_.Tensor(b, x) @operator
      return a, b)",
                                  "edit.xf")
                         .program;
};

TEST_F(EditTest, TheSubjectIsTheFirstTensorAndNeverAProperty) {
  EXPECT_EQ(Subject(program_.statements[2]), program_.statements[1].result);
  EXPECT_FALSE(Subject(program_.statements[1]));
}

TEST_F(EditTest, BypassHandsUsersTheSubject) {
  Bypass(program_, 0);
  EXPECT_EQ(Code(), "v0 = torch.zeros(x1.shape); v0 += x1");
  EXPECT_EQ(program_.outputs[0], program_.sources[1].var);
}

TEST_F(EditTest, BypassWithoutASubjectRemovesTheUsers) {
  Bypass(program_, 1);
  EXPECT_EQ(Code(), "v0 = -x1");
  EXPECT_EQ(program_.outputs.size(), 1U);
}

TEST_F(EditTest, RemovalFollowsProperties) {
  RemoveWithDependents(program_, 0);
  EXPECT_TRUE(program_.statements.empty());
  EXPECT_TRUE(program_.outputs.empty());
}

TEST_F(EditTest, RewireChangesEveryUse) {
  Rewire(program_, program_.sources[1].var, program_.sources[2].var);
  EXPECT_EQ(Code(), "v0 = -x2; v1 = torch.zeros(v0.shape); v1 += x2");
}

TEST_F(EditTest, AnUnusedSourceStaysIfItOwnsAUsedStorage) {
  program_.flavor = Flavor::kHook;
  DropUnusedSources(program_);
  ASSERT_EQ(program_.sources.size(), 2U);
  EXPECT_EQ(program_.sources[1].base, program_.sources[0].var);
  EXPECT_EQ(program_.flavor, Flavor::kPassthrough);
}

TEST_F(EditTest, RenumberGivesWhatTheParserWould) {
  Bypass(program_, 0);
  DropUnusedSources(program_);
  const Program parsed = ParseProgram(FormatProgram(program_), "").program;
  EXPECT_FALSE(program_ == parsed);
  Renumber(program_);
  EXPECT_TRUE(program_ == parsed);
}

TEST_F(EditTest, ASpellingThatNoLongerAppliesIsReplaced) {
  program_.statements[2].args[2] = int64_t{2};
  RepairSpelling(program_.statements[2]);
  EXPECT_TRUE(Code().ends_with("v1.add_(x1, alpha=2)")) << Code();
}

class BlockEditTest : public EditTest {
 protected:
  BlockEditTest() {
    program_ = ParseProgram(R"(xf 1
        input x float32 [2] data=[1]
        i = while_loop(2)
        c = carry(x)
        d = neg(c)
        r = end(d)
        s = abs(r)
        return s, x)",
                            "block.xf")
                   .program;
  }
};

TEST_F(BlockEditTest, BypassingAnyMarkerKeepsTheBody) {
  const Program whole = program_;
  for (const size_t marker : {0, 1, 3}) {
    program_ = whole;
    Bypass(program_, marker);
    EXPECT_EQ(Code(), "v0 = torch.tensor(0); v1 = -x0; v2 = v1.abs()");
  }
}

TEST_F(BlockEditTest, ABlockGoesWithWhatItReturns) {
  RemoveWithDependents(program_, 2);
  EXPECT_TRUE(program_.statements.empty()) << Code();
  EXPECT_EQ(program_.outputs.size(), 1U);
}

}  // namespace
}  // namespace xf
