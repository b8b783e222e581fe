#include "src/triage/reduce.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "src/generate/generator.h"
#include "tests/support/seeded_test.h"
#include "tests/triage/programs.h"

namespace xf {
namespace {

bool Uses(const Program& program, const Evaluation& evaluation,
          const std::string& op, const char* facts) {
  const FactSet wanted = ParseFacts(facts);
  return std::ranges::any_of(Describe(program, evaluation).statements,
                             [&](const StatementFacts& s) {
                               return (op.empty() || s.op->name == op) &&
                                      std::ranges::includes(s.facts, wanted);
                             });
}

class ReduceTest : public SeededTest {
 protected:
  // The minima of generated programs for which the predicate holds.
  std::vector<Program> Minima(const Predicate& predicate, size_t count) {
    std::vector<Program> minima;
    while (minima.size() < count) {
      const Program program =
          Generate(Swarm::Draw(random_), Device::kCpu, random_).program;
      const Evaluation evaluation = Evaluate(program, Device::kCpu);
      if (!evaluation.valid() || !predicate(program, evaluation)) continue;
      std::set<std::string> seen;
      minima.push_back(Reduce(
          program, Device::kCpu, [&](const Program& p, const Evaluation& e) {
            const std::string text = FormatProgram(p);
            EXPECT_TRUE(seen.insert(text).second) << text;
            EXPECT_TRUE(
                Evaluate(ParseProgram(text, "candidate").program, Device::kCpu)
                    .valid())
                << text;
            return predicate(p, e);
          }));
      EXPECT_TRUE(
          predicate(minima.back(), Evaluate(minima.back(), Device::kCpu)));
    }
    return minima;
  }
};

TEST_F(ReduceTest, KeepsOnlyTheStatementThatMatters) {
  const auto casts = [](const Program& p, const Evaluation& e) {
    return Uses(p, e, "copy_", "mixed-dtypes");
  };
  for (const Program& minimum : Minima(casts, 12)) {
    EXPECT_EQ(minimum.statements.size(), 1) << FormatProgram(minimum);
    EXPECT_EQ(minimum.outputs.size(), 1);
    EXPECT_LE(minimum.sources.size(), 2) << FormatProgram(minimum);
  }
}

TEST_F(ReduceTest, MostHitsOfOneCauseEndAsOneProgram) {
  const auto through_select = [](const Program& p, const Evaluation& e) {
    return Uses(p, e, "", "seen-through-alias via=select.int");
  };
  std::multiset<std::string> bodies;
  for (const Program& minimum : Minima(through_select, 12)) {
    EXPECT_LE(minimum.statements.size(), 3) << FormatProgram(minimum);
    const std::string text = FormatProgram(minimum);
    bodies.insert(text.substr(text.find("v0 =")));
  }
  EXPECT_GE(bodies.count(
                "v0 = select.int(x0, 0, 0)\nadd_.Scalar(v0, 1)\nreturn x0\n"),
            6)
      << testing::PrintToString(bodies);
}

TEST_F(ReduceTest, KeepsOnlyTheDestinationThatMatters) {
  const Program program = WithTwoInputs(
      "a = clone(y)\nb = clone(y)\nv = t(x)\nw = t(y)\n"
      "_foreach_copy_([a, v, b], [y, w, y])\nreturn x, a, b\n");
  const std::string minimum = FormatProgram(
      Reduce(program, Device::kCpu, [](const Program& p, const Evaluation& e) {
        return Uses(p, e, "t", "result:written-later");
      }));
  EXPECT_TRUE(minimum.ends_with("v0 = t(x0)\nadd_.Scalar(v0, 1)\nreturn x0\n"))
      << minimum;
}

TEST_F(ReduceTest, ShortensListsThatGoTogether) {
  const Program program = WithTwoInputs(
      "a = clone(y)\nb = clone(y)\nv = t(x)\nw = t(y)\n"
      "_foreach_copy_([a, v, b], [y, w, y])\nreturn x, a, b\n");
  const Program minimum =
      Reduce(program, Device::kCpu, [](const Program& p, const Evaluation& e) {
        return Uses(p, e, "t", "result:written-later") &&
               Uses(p, e, "_foreach_copy_", "");
      });
  EXPECT_EQ(minimum.sources.size(), 2) << FormatProgram(minimum);
  EXPECT_EQ(minimum.statements.back().args[0].As<List>()->size(), 1);
}

TEST_F(ReduceTest, ShedsEveryTraitThatIsNotNeeded) {
  const Program program = ParseProgram(R"(xf 1
    buffer b float16 [3, 4] strides=[1, 5] offset=2 data=[0.5, 3] @nested
    input x int32 [2] data=[4] next=[5]
    u = add.Scalar(x, 3, alpha=2) @function @keywords
    v = flip(b, [-1]) @function @no_grad @submodule
    return u, v @dict)",
                                       "test.xf")
                              .program;
  const Program minimum =
      Reduce(program, Device::kCpu, [](const Program& p, const Evaluation& e) {
        return Uses(p, e, "flip", "");
      });
  EXPECT_EQ(FormatProgram(minimum),
            "xf 1\ninput x0 float32 [2] data=[1, 2]\nv0 = flip(x0, "
            "[0])\nreturn v0\n");
}

TEST_F(ReduceTest, ShedsTheBlocksAndCallsThatAreNotNeeded) {
  const Program program = ParseProgram(R"(xf 1
    calls 4
    input x float32 [2] data=[4] @keyword
    input go bool [] data=[1] @in_dict
    autocast(bfloat16)
      cond(go)
        a = neg(x)
      else(a)
        i = while_loop(2)
          c = carry(x)
          d = flip(c, [0])
        b = end(d)
      r = end(b)
    end()
    return r @caller_writes)",
                                       "test.xf")
                              .program;
  const auto minimum = [&](const char* other) {
    const auto holds = [&](const Program& p, const Evaluation& e) {
      return Uses(p, e, "flip", "") && Uses(p, e, other, "");
    };
    return Reduce(program, Device::kCpu, holds);
  };
  EXPECT_EQ(FormatProgram(minimum("flip")),
            "xf 1\ninput x0 float32 [2] data=[1, 2]\nv0 = flip(x0, "
            "[0])\nreturn v0\n");
  EXPECT_EQ(minimum("while_loop").statements.size(), 4);
}

}  // namespace
}  // namespace xf
