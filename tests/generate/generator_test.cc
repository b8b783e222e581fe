#include "src/generate/generator.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "src/eval/memory.h"
#include "src/generate/enlarge.h"
#include "src/generate/statements.h"
#include "src/oracle/compare.h"
#include "src/program/text.h"
#include "tests/generate/samples.h"
#include "tests/support/seeded_test.h"

namespace xf {
namespace {

using GeneratorTest = SeededTest;

TEST_F(GeneratorTest, DrawsEveryOpInEverySpelling) {
  for (const Op& op : AllOps()) {
    for (size_t i = 0; i < op.spellings.size(); ++i) {
      EXPECT_TRUE(SampleOf(op, i, Device::kCpu, random_))
          << op.name << " @" << op.spellings[i].name;
    }
  }
}

// A recipe reads the arguments before its own, which may be of any class.
TEST_F(GeneratorTest, RecipesTakeEarlierArgumentsOfAnyClass) {
  const size_t draws = NumberFromEnvironment("EXPORTFUZZ_DRAWS", 150);
  Swarm swarm = Swarm::Everything();
  swarm.set_other_class(0.5);
  for (const Op& op : AllOps()) {
    for (size_t i = 0; i < draws && !op.MarksBlock(); ++i) {
      Builder builder({}, Device::kCpu, swarm, random_);
      Statement statement{.op = &op, .args = List(op.params.size())};
      EXPECT_NO_THROW(DrawMissingArguments(builder, statement)) << op.name;
    }
  }
}

TEST_F(GeneratorTest, SwarmsReachEveryOp) {
  std::vector<bool> seen(AllOps().size());
  for (int i = 0; i < 300 && std::ranges::count(seen, false) > 0; ++i) {
    for (const Generated& each : Sample(200, Device::kCpu, random_)) {
      for (const Statement& statement : each.program.statements) {
        seen[statement.op->index] = true;
      }
    }
  }
  for (const Op& op : AllOps()) EXPECT_TRUE(seen[op.index]) << op.name;
}

TEST_F(GeneratorTest, ASwarmWithAPartOftenShowsIt) {
  using P = const Program&;
  const auto some_source = [](auto has) {
    return [=](P program) { return std::ranges::any_of(program.sources, has); };
  };
  const auto uses = [](auto what) {
    return [=](P program) { return program.Uses(what); };
  };
  const std::map<Feature, std::function<bool(P)>> shows = {
      {Feature::kChangingState, uses(Family::kState)},
      {Feature::kTwoNames, some_source(&Source::same)},
      {Feature::kArguments, some_source([](const Source& s) {
         return s.passing != Passing::kPositional;
       })},
      {Feature::kNewLayouts, &Program::ChangesLayout},
      {Feature::kMoreCalls, [](P program) { return program.calls > 2; }},
      {Feature::kControlFlow, uses(Family::kControl)},
      {Feature::kSubmoduleCalls, uses("submodule")},
      {Feature::kDataValues, uses(Family::kData)},
      {Feature::kCustomOps, uses(Family::kCustom)},
      {Feature::kRegions, uses(Family::kRegion)},
      {Feature::kLayers, uses(Family::kLayer)},
      {Feature::kComplex,
       some_source([](const Source& s) { return IsComplex(s.dtype); })},
      {Feature::kRareDTypes,
       some_source([](const Source& s) { return s.dtype >= DType::kUInt16; })},
      {Feature::kNamedDimensions, some_source([](const Source& s) {
         return !s.dynamic.empty() && s.dynamic[0].named;
       })},
      {Feature::kGradients, some_source(&Source::RequiresGrad)},
      {Feature::kRandomNumbers, uses(Math::kDraws)},
      {Feature::kRounding, uses(Math::kRounds)},
      {Feature::kMemoryFormats,
       some_source([](const Source& s) { return s.sizes.size() == 4; })},
      {Feature::kLargeTensors,
       [&](P program) {
         return Enlarge(program, Device::kCpu, random_).has_value();
       }},
      {Feature::kCoreSubject, uses(Family::kConvert)},
      {Feature::kDynamicSizes, [](P program) { return program.IsDynamic(); }},
      {Feature::kNearTwins,
       [](P program) {
         std::set<const Op*> ops;
         for (const Statement& each : program.statements) ops.insert(each.op);
         return ops.size() < program.statements.size();
       }},
  };
  for (const Part& part : AllParts()) {
    const auto showing =
        std::ranges::count_if(SampleOf(part, 200, Device::kCpu, random_),
                              shows.at(part.feature), &Generated::program);
    std::cout << part.name << ": " << showing << " of 200\n";
    EXPECT_GE(showing, 80) << part.name;
  }
}

TEST_F(GeneratorTest, TheSameSeedGivesTheSamePrograms) {
  Random again(seed_);
  const std::vector<Generated> first = Sample(300, Device::kCpu, random_);
  const std::vector<Generated> second = Sample(300, Device::kCpu, again);
  for (size_t i = 0; i < first.size(); ++i) {
    ASSERT_EQ(FormatProgram(first[i].program),
              FormatProgram(second[i].program));
  }
}

TEST_F(GeneratorTest, ProgramsAverageTenStatements) {
  size_t statements = 0;
  for (const Generated& each : Sample(1'000, Device::kCpu, random_)) {
    statements += each.program.statements.size();
  }
  std::cout << "mean length: " << static_cast<double>(statements) / 1e3 << "\n";
  EXPECT_GE(statements, 10'000U);
}

TEST_F(GeneratorTest, ProgramsSurviveTheTextFormAndEvaluateAsTheyWereBuilt) {
  for (const Device device : {Device::kCpu, Device::kSim}) {
    for (const auto& [program, eager] : Sample(1'500, device, random_)) {
      const std::string text = FormatProgram(program);
      SCOPED_TRACE(text);
      const Program parsed = ParseProgram(text, "sample.xf").program;
      ASSERT_EQ(FormatProgram(parsed), text);
      // A NaN is not equal to itself.
      ASSERT_TRUE(parsed == program || text.find("nan") != std::string::npos);
      const Evaluation evaluation = Evaluate(parsed, device);
      ASSERT_TRUE(evaluation.valid()) << evaluation.rejection->reason;
      ASSERT_EQ(evaluation.eager.mutates_shared, eager.mutates_shared);
      ASSERT_EQ(Compare(eager.calls, evaluation.eager.calls, Promise::kAliasing)
                    .detail,
                "");
    }
  }
}

TEST_F(GeneratorTest, NoResultDependsOnFreshMemory) {
  const std::vector<Generated> samples = Sample(3'000, Device::kCpu, random_);
  for (const uint8_t byte : {0x01, 0xFF}) {
    SetFreshMemoryByte(byte);
    for (const auto& [program, eager] : samples) {
      const Evaluation again = Evaluate(program, Device::kCpu);
      EXPECT_EQ(
          Compare(eager.calls, again.eager.calls, Promise::kAliasing).detail,
          "")
          << FormatProgram(program);
    }
  }
  SetFreshMemoryByte(0);
}

TEST_F(GeneratorTest, SubclassesThatOverrideAnOpUsuallyUseIt) {
  int overriding = 0;
  int using_it = 0;
  while (overriding < 200) {
    const Swarm swarm = Swarm::Draw(random_);
    if (!swarm.Has(Feature::kSubclass)) continue;
    const Program program = Generate(swarm, Device::kCpu, random_).program;
    if (!Overrides(program.flavor)) continue;
    ++overriding;
    using_it += std::ranges::count(program.statements, &OpNamed("overridden"),
                                   &Statement::op) > 0;
  }
  EXPECT_GE(using_it, 160);
}

}  // namespace
}  // namespace xf
