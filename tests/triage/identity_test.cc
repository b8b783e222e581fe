// Triggers and grouping, with predicates in place of a target.

#include <gtest/gtest.h>

#include <algorithm>

#include "src/base/errors.h"
#include "src/feature/trigger.h"
#include "src/triage/cause.h"
#include "src/triage/known.h"
#include "src/triage/reduce.h"
#include "tests/triage/programs.h"

namespace xf {
namespace {

// A made-up fault: some statement, of `op` if one is given, has the fact.
struct Flaw {
  std::string op;
  std::string fact;

  bool In(const Facts& facts) const {
    return std::ranges::any_of(facts.statements, [&](const StatementFacts& s) {
      return (op.empty() || s.op->name == op) &&
             Has(s.facts, Fact::Parse(fact));
    });
  }

  // Reduces the program, as an investigation does.
  Fault Find(const std::string& body) const {
    const Pipeline* pipeline = &PipelineNamed("functional");
    std::vector<Facts> failing = {FactsOf(WithTwoInputs(body))};
    EXPECT_TRUE(In(failing[0]));
    const Program minimal =
        Reduce(WithTwoInputs(body), Device::kCpu,
               [&](const Program& p, const Evaluation& e) {
                 const Facts facts = Describe(p, e);
                 if (!In(facts)) return false;
                 if (facts.statements.size() != failing[0].statements.size())
                   failing.clear();
                 failing.push_back(facts);
                 return true;
               });
    return {.id = op + fact,
            .program = minimal,
            .pipeline = pipeline,
            .kind = Kind::kValue,
            .title = "a title",
            .affected = {pipeline},
            .triggers = {TriggerOf(failing)}};
  }
};

bool Matches(const Fault& fault, const std::string& body) {
  return Match(fault.triggers[0], FactsOf(WithTwoInputs(body))).has_value();
}

const Flaw kNegativeSelect{"select.int", "index<0"};
const Flaw kThroughUnfold{"", "via=unfold"};
constexpr const char* kSelectsLast =
    "u = neg(y)\nv = select.int(u, 1, -2)\nreturn v";
constexpr const char* kWritesWindows =
    "v = unfold(x, 1, 1, 2)\nneg_(v)\nreturn x";

TEST(TriggerTest, KeepsTheArgumentThatMattersAndDropsTheRest) {
  const Fault fault = kNegativeSelect.Find(kSelectsLast);
  EXPECT_TRUE(Matches(fault,
                      "u = to.dtype(y, int32)\nv = select.int(u, 1, -2) "
                      "@function\nw = neg(v)\nreturn w"));
  EXPECT_FALSE(Matches(fault, "v = select.int(x, 0, 1)\nreturn v"));
  EXPECT_FALSE(Matches(fault, "v = narrow(x, 0, -1, 1)\nreturn v"));
}

TEST(TriggerTest, GeneralisesTheWriteButNotTheView) {
  const Fault fault = kThroughUnfold.Find(kWritesWindows);
  EXPECT_TRUE(
      Matches(fault, "v = unfold(y, 1, 2, 3)\nneg_(x)\nzero_(v)\nreturn y"));
  EXPECT_FALSE(Matches(fault, "v = unfold(y, 1, 2, 3)\nzero_(x)\nreturn v"))
      << "another storage";
  EXPECT_FALSE(Matches(fault, "v = t(y)\nzero_(v)\nreturn y"));
}

Fault Blamed(Fault fault, Evidence evidence, const std::vector<CodeSite>& stack,
             const std::string& mistake = "") {
  fault.step = {.evidence = evidence, .stack = stack, .mistake = mistake};
  return fault;
}

TEST(CauseTest, WithNoStepTheProgramsTell) {
  const Fault first = kThroughUnfold.Find(kWritesWindows);
  EXPECT_TRUE(IsDuplicate(
      first,
      kThroughUnfold.Find("v = unfold(x, 0, 1, 1)\nzero_(v)\nreturn x")));
  EXPECT_FALSE(IsDuplicate(
      first, Flaw{"", "via=t"}.Find("v = t(x)\nadd_.Scalar(v, 1)\nreturn x")));
  EXPECT_FALSE(IsDuplicate(first, kNegativeSelect.Find(kSelectsLast)));
}

TEST(CauseTest, OneLineOfAPassIsOneCauseWhateverItsOpsAndSymptoms) {
  const auto at = [](const Fault& fault, int line, const char* code,
                     const char* mistake) {
    return Blamed(fault, Evidence::kPass, {{"build", "mine.py", line, code}},
                  mistake);
  };
  const Fault first = at(kThroughUnfold.Find(kWritesWindows), 3, "erase(node)",
                         "removes `unfold`");
  Fault other = kNegativeSelect.Find(kSelectsLast);
  other.kind = Kind::kDType;
  EXPECT_TRUE(
      IsDuplicate(first, at(other, 9, "erase(node)", "removes `select`")));
  EXPECT_EQ(CauseOf(first),
            CauseOf(at(other, 9, "erase(node)", "removes `select`")));
  EXPECT_FALSE(
      IsDuplicate(first, at(other, 3, "swap(node)", "removes `unfold`")));
  other.kind = Kind::kMetadata;
  EXPECT_FALSE(IsDuplicate(at(other, 3, "erase(node)", ""), first));
}

TEST(CauseTest, AnErrorIsToldByItsMessageAndItsCallers) {
  const auto from = [](Fault fault, const char* caller) {
    fault.kind = Kind::kError;
    fault.signature = "RuntimeError in dispatch: frozen";
    return Blamed(fault, Evidence::kRaised,
                  {{.function = "dispatch"}, {.function = caller}});
  };
  const Fault first = from(kThroughUnfold.Find(kWritesWindows), "view");
  EXPECT_TRUE(
      IsDuplicate(first, from(kNegativeSelect.Find(kSelectsLast), "view")));
  EXPECT_FALSE(
      IsDuplicate(first, from(kNegativeSelect.Find(kSelectsLast), "cast")));
  Fault known = first;
  known.known = true;
  EXPECT_FALSE(
      IsDuplicate(known, from(kNegativeSelect.Find(kSelectsLast), "view")));
}

TEST(CauseTest, AFaultThatNeedsASubmoduleIsNotOneThatDoesWithout) {
  const Fault plain = kThroughUnfold.Find(kWritesWindows);
  Fault nested = plain;

  for (Statement& statement : nested.program.statements)
    statement.submodule = true;
  Fault known = plain;
  known.known = true;
  EXPECT_FALSE(IsDuplicate(known, nested));
}

TEST(CauseTest, AKnownFaultTakesInNoOtherSymptomNodeOrRegression) {
  Fault known = kThroughUnfold.Find(kWritesWindows);
  known.node = "copy (copy.default)";
  const Fault hit = known;
  known.known = true;
  const auto changed = [&](const auto& change) {
    Fault other = hit;
    other.program = WithTwoInputs("v = unfold(x, 1, 1, 3)\nzero_(v)\nreturn x");
    change(other);
    return IsDuplicate(known, other);
  };
  EXPECT_TRUE(changed([](Fault&) {}));
  EXPECT_TRUE(changed([](Fault& f) { f.baseline = {.regression = false}; }));
  EXPECT_FALSE(changed([](Fault& f) { f.baseline = {.regression = true}; }));
  EXPECT_FALSE(changed([](Fault& f) { f.site = "_copy_ value"; }));
  EXPECT_FALSE(changed([](Fault& f) { f.kind = Kind::kShape; }));
  EXPECT_FALSE(changed([](Fault& f) { f.node = "neg (neg.default)"; }));
  EXPECT_FALSE(changed([](Fault& f) { f.changed_from = "another"; }));
}

TEST(CauseTest, AKnownFaultDoesNotSwallowItsConverter) {
  const auto at_node = [](const Flaw& flaw, const char* body, const char* node,
                          bool known) {
    Fault fault = flaw.Find(body);
    fault.site = "_binary_op value";
    fault.node = node;
    fault.known = known;
    return fault;
  };
  const Fault alpha = at_node({"sub.Tensor", "with=alpha"},
                              "v = sub.Tensor(x, y, alpha=2)\nreturn v",
                              "sub (sub.Tensor)", true);
  EXPECT_TRUE(
      IsDuplicate(alpha, at_node({"add.Tensor", "with=alpha"},
                                 "v = add.Tensor(x, y, alpha=2)\nreturn v",
                                 "add (add.Tensor)", false)));
  const Fault product =
      at_node({"mul.Tensor", "is=compute"}, "v = mul.Tensor(x, y)\nreturn v",
              "mul (mul.Tensor)", true);
  const Fault sum =
      at_node({"add.Tensor", "is=compute"}, "v = add.Tensor(x, y)\nreturn v",
              "add (add.Tensor)", false);
  EXPECT_FALSE(IsDuplicate(alpha, sum));
  EXPECT_FALSE(IsDuplicate(product, sum));
}

TEST(TriggerTest, StaysOnThePipelinesWhereItWasLearned) {
  const auto on = [](const char* pipeline, const char* op) {
    return Fault{.id = "f",
                 .affected = {&PipelineNamed(pipeline)},
                 .triggers = {{.statements = {{.ops = {op}}}}}};
  };
  Fault fault = on("relax-fx", "neg");
  Absorb(fault, on("relax", "abs"));
  KnownFaults known;
  known.Put(fault);
  const Facts negating = FactsOf(WithTwoInputs("v = neg(x)\nreturn v"));
  EXPECT_EQ(known.SetOffBy(negating, PipelineNamed("relax-fx")).size(), 1);
  EXPECT_EQ(known.SetOffBy(negating, PipelineNamed("relax")).size(), 0);
}

TEST(TriggerTest, TwoHitsOfOneCauseWidenItToWhatTheyShare) {
  const auto casting = [](const char* op, const char* accident) {
    return Trigger{
        .statements = {{.ops = {op},
                        .facts = ParseFacts(std::string("casts ") + accident),
                        .needed = ParseFacts("casts")}}};
  };
  Trigger trigger = casting("to.dtype", "self:int64");
  ASSERT_TRUE(Unite(trigger, casting("to.device", "self:float64")));
  EXPECT_TRUE(Match(
      trigger, FactsOf(WithTwoInputs("v = to.dtype(x, int32)\nreturn v"))));
  EXPECT_FALSE(Match(
      trigger, FactsOf(WithTwoInputs("v = to.dtype(x, float32)\nreturn v"))));
  EXPECT_FALSE(Unite(trigger, {.statements = {{.ops = {"to.dtype"}}}}))
      << "it would ban the op";
}

TEST(TriggerTest, AppliesToItsPipelineAndThoseBelow) {
  KnownFaults known;
  known.Put(kNegativeSelect.Find(kSelectsLast));
  const Facts facts = FactsOf(WithTwoInputs(kSelectsLast));
  EXPECT_EQ(known.SetOffBy(facts, PipelineNamed("relax")).size(), 1);
  EXPECT_TRUE(known.SetOffBy(facts, PipelineNamed("export")).empty());
  EXPECT_TRUE(known.SetOffBy(facts, PipelineNamed("relax-raw")).empty());
}

TEST(StoredFaultTest, ReadsBackWholeAndNamesADamagedFile) {
  Fault fault = kThroughUnfold.Find(kWritesWindows);
  fault.baseline = {{{"torch", "2"}}, "ok", true};
  fault.changed_from = "another";
  fault.cause = "a cause";
  fault.label = Label::kLimit;
  const Path folder = Path(testing::TempDir()) / "fault";
  WriteFile(folder / "program.xf", FormatProgram(fault.program));
  WriteFile(folder / "finding.json", FaultJson(fault));
  EXPECT_EQ(FaultJson(ReadFault(folder)), FaultJson(fault));
  for (const char* damaged :
       {"{", "{\"format\": 2}", "{\"format\": 1, \"device\": \"tpu\"}"}) {
    WriteFile(folder / "finding.json", damaged);
    try {
      ReadFault(folder);
      ADD_FAILURE() << damaged;
    } catch (const InputError& error) {
      EXPECT_TRUE(std::string(error.what())
                      .starts_with((folder / "finding.json").string()));
    }
  }
}

}  // namespace

}  // namespace xf
