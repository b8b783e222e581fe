// The C++ evaluation against the printed Python, run eagerly.
// EXPORTFUZZ_AGREEMENT_PROGRAMS sets the number of generated programs.

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "src/base/data.h"
#include "src/base/text.h"
#include "src/eval/memory.h"
#include "src/generate/mutator.h"
#include "src/oracle/compare.h"
#include "src/program/edit.h"
#include "src/program/python.h"
#include "src/program/text.h"
#include "tests/generate/samples.h"
#include "tests/support/seeded_test.h"

namespace xf {
namespace {

using nlohmann::json;

std::vector<Leaf> ReadLeaves(const json& items) {
  std::vector<Leaf> leaves;
  for (const json& item : items) {
    Leaf& leaf = leaves.emplace_back(Leaf{.name = item["name"],
                                          .dtype = item["dtype"],
                                          .shape = item["shape"],
                                          .storage = item["storage"]});
    for (const json& value : item["values"]) {
      leaf.values.push_back(
          value.is_string()
              ? Element(std::strtod(value.get<std::string>().c_str(), nullptr))
              : Element(value.get<int64_t>()));
    }
  }
  return leaves;
}

std::vector<json> RunInPython(const std::vector<Generated>& samples) {
  json sources = json::array();
  for (const Generated& sample : samples) {
    sources.push_back(PrintPython(sample.program, Device::kCpu));
  }
  const Path in = Path(testing::TempDir()) / "agreement_sources.json";
  const Path out = Path(testing::TempDir()) / "agreement_results.jsonl";
  WriteFile(in, sources.dump());
  const std::string command =
      fmt::format("'{}' '{}' '{}' '{}'", DefaultPython().string(),
                  DataPath("tests/generate/run_eagerly.py").string(),
                  in.string(), out.string());
  EXPECT_EQ(std::system(command.c_str()), 0);
  std::vector<json> results;
  std::ifstream lines(out);
  for (std::string line; std::getline(lines, line);) {
    results.push_back(json::parse(line));
  }
  return results;
}

// Empty if there is none.
std::string Difference(const Calls& expected, const json& result) {
  Calls calls;
  for (const json& call : result["calls"]) {
    calls.push_back({.outputs = ReadLeaves(call["outputs"]),
                     .state = ReadLeaves(call["state"])});
  }
  // Compare passes over state that one side lacks.
  if (calls.size() != expected.size()) return "the number of calls differs";
  if (calls[0].state.size() != expected[0].state.size()) return "state differs";
  for (const Leaf& leaf : expected[0].state) {
    if (std::ranges::count(calls[0].state, leaf.name, &Leaf::name) != 1) {
      return "Python has no " + leaf.name;
    }
  }
  return Compare(expected, calls, Promise::kAliasing).detail;
}

void ExpectAgreement(const std::vector<Generated>& samples,
                     size_t allowed_invalid = 0) {
  const std::vector<json> results = RunInPython(samples);
  ASSERT_EQ(results.size(), samples.size());
  size_t invalid = 0;
  size_t disagreements = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    const bool raised = results[i].contains("error");
    const std::string problem =
        raised ? OneLine(results[i]["error"].get<std::string>(), 300)
               : Difference(samples[i].eager.calls, results[i]);
    if (problem.empty()) continue;
    ++(raised ? invalid : disagreements);
    if (raised && invalid <= allowed_invalid) continue;
    ADD_FAILURE() << "in Python: " << problem << "\n"
                  << FormatProgram(samples[i].program);
  }
  fmt::print("{} programs: {} disagree, {} are invalid in Python\n",
             samples.size(), disagreements, invalid);
}

size_t NumberOfPrograms() {
  return NumberFromEnvironment("EXPORTFUZZ_AGREEMENT_PROGRAMS", 1'500);
}

using AgreementTest = SeededTest;

TEST_F(AgreementTest, GeneratedPrograms) {
  ExpectAgreement(Sample(NumberOfPrograms(), Device::kCpu, random_));
}

TEST_F(AgreementTest, PartsOfModelsAndMutantsOfThem) {
  std::vector<Generated> samples;
  for (const Part& part : AllParts()) {
    Swarm swarm = Swarm::Everything();
    swarm.Add(part, random_);
    for (Generated& sample :
         SampleOf(part, NumberOfPrograms() / AllParts().size(), Device::kCpu,
                  random_)) {
      if (auto mutant = Mutate(sample.program, swarm, Device::kCpu, random_))
        samples.push_back(*std::move(mutant));
      samples.push_back(std::move(sample));
    }
  }
  ExpectAgreement(samples);
}

TEST_F(AgreementTest, SubclassesAndDynamicShapes) {
  std::vector<Generated> samples;
  while (samples.size() < NumberOfPrograms() / 3) {
    Swarm swarm = Swarm::Draw(random_);
    if (!swarm.Has(Feature::kSubclass)) continue;
    swarm.Set(Feature::kDynamic, samples.size() % 2 == 0);
    samples.push_back(Generate(swarm, Device::kCpu, random_));
  }
  ExpectAgreement(samples);
}

// Replaces one value anywhere in the arguments, with no regard to its recipe.
void EditBlindly(Program& program, Random& random) {
  Statement& statement =
      program.statements[random.Below(program.statements.size())];
  std::vector<Value*> leaves;
  for (Value& arg : statement.args)
    ForEachLeaf(arg, [&](Value& leaf) { leaves.push_back(&leaf); });
  const Var source = random.Pick(program.sources).var;
  *random.Pick(leaves) = random.OneOf<Value>(
      {source, source, random.Between(-3, 5), random.Between(-3, 5),
       int64_t{300}, 0.5, -1.0, 0.1, true, false, Word::kNone,
       static_cast<DType>(random.Below(kDTypeName.size())),
       Property{source, Property::What::kSize, 0}});
  statement.spelling = random.Below(statement.op->spellings.size());
  RepairSpelling(statement);
}

// The reducer and people make edits that no recipe would. Python's bindings
// refuse a few that ATen takes, which costs a program but raises no alarm.
TEST_F(AgreementTest, BlindEditsThatTheRulesAccept) {
  const Swarm swarm = Swarm::Everything();
  std::vector<Generated> samples;
  SetFreshMemoryByte(0x55);
  while (samples.size() < NumberOfPrograms()) {
    const Program original = Generate(swarm, Device::kCpu, random_).program;
    for (int i = 0; i < 8 && !original.statements.empty(); ++i) {
      Program edited = original;
      EditBlindly(edited, random_);
      Evaluation evaluation = Evaluate(edited, Device::kCpu);
      if (evaluation.valid())
        samples.push_back({std::move(edited), std::move(evaluation.eager)});
    }
  }
  SetFreshMemoryByte(0);
  ExpectAgreement(samples, samples.size() / 100);
}

TEST_F(AgreementTest, EverySpellingAndMutantsOfIt) {
  const Swarm swarm = Swarm::Everything();
  std::vector<Generated> samples;
  for (const Op& op : AllOps()) {
    for (size_t i = 0; i < op.spellings.size(); ++i) {
      std::optional<Generated> sample = SampleOf(op, i, Device::kCpu, random_);
      for (int round = 0; sample && round < 4; ++round) {
        samples.push_back(*sample);
        sample = Mutate(sample->program, swarm, Device::kCpu, random_);
      }
    }
  }
  ExpectAgreement(samples);
}

}  // namespace
}  // namespace xf
