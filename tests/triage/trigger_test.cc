// Learning, matching and grouping, with predicates in place of a target.

#include "src/feature/trigger.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "src/base/errors.h"
#include "src/triage/identity.h"
#include "src/triage/known.h"
#include "src/triage/learn.h"
#include "tests/triage/programs.h"

namespace xf {
namespace {

// A made-up fault: some statement, of `op` if one is given, has the fact.
struct Flaw {
  std::string op;
  std::string fact;

  bool In(const Program& program) const {
    return std::ranges::any_of(FactsOf(program).statements,
                               [&](const StatementFacts& s) {
                                 return (op.empty() || s.op->name == op) &&
                                        Has(s.facts, Fact::Parse(fact));
                               });
  }

  Fault Learn(const std::string& body) const {
    const Pipeline* pipeline = &PipelineNamed("functional");
    Fault fault{.id = op + fact,
                .program = WithTwoInputs(body),
                .pipeline = pipeline,
                .kind = Kind::kValue,
                .title = "a title",
                .affected = {pipeline}};
    EXPECT_TRUE(In(fault.program));
    fault.triggers = {LearnTrigger(
        fault.program, Device::kCpu,
        [&](const Program& p, const Evaluation&, bool) {
          return In(p) ? Answer::kPersists : Answer::kCured;
        },
        40)};
    return fault;
  }
};

bool Matches(const Fault& fault, const std::string& body) {
  return Match(fault.triggers[0], FactsOf(WithTwoInputs(body))).has_value();
}

const Flaw kNegativeSelect{"select.int", "index<0"};
const Flaw kThroughUnfold{"", "via=unfold"};
constexpr const char* kSelectsLast = "v = select.int(x, 0, -1)\nreturn v";
constexpr const char* kWritesWindows =
    "v = unfold(x, 1, 1, 2)\nadd_.Scalar(v, 1)\nreturn x";

TEST(TriggerTest, KeepsTheArgumentThatMattersAndDropsTheRest) {
  const Fault fault = kNegativeSelect.Learn(kSelectsLast);
  EXPECT_TRUE(Matches(fault,
                      "u = to.dtype(y, int32)\nv = select.int(u, 1, -2) "
                      "@function\nw = neg(v)\nreturn w"));
  EXPECT_FALSE(Matches(fault, "v = select.int(x, 0, 1)\nreturn v"));
  EXPECT_FALSE(Matches(fault, "v = narrow(x, 0, -1, 1)\nreturn v"));
}

TEST(TriggerTest, GeneralisesTheWriteButNotTheView) {
  const Fault fault = kThroughUnfold.Learn(kWritesWindows);
  EXPECT_TRUE(
      Matches(fault, "v = unfold(y, 1, 2, 3)\nneg_(x)\nzero_(v)\nreturn y"));
  EXPECT_FALSE(Matches(fault, "v = unfold(y, 1, 2, 3)\nzero_(x)\nreturn v"))
      << "another storage";
  EXPECT_FALSE(Matches(fault, "v = t(y)\nzero_(v)\nreturn y"));
}

TEST(CauseTest, JoinsHitsOfOneFlawAndNoOthers) {
  const Fault first = kThroughUnfold.Learn(kWritesWindows);
  EXPECT_TRUE(SameCause(
      first,
      kThroughUnfold.Learn("v = unfold(x, 0, 1, 1)\nneg_(v)\nreturn x")));
  EXPECT_FALSE(SameCause(
      first, Flaw{"", "via=t"}.Learn("v = t(x)\nadd_.Scalar(v, 1)\nreturn x")));
  EXPECT_FALSE(SameCause(first, kNegativeSelect.Learn(kSelectsLast)));
}

TEST(CauseTest, AFaultOfTwoViewsDoesNotSwallowAThird) {
  Fault two = Flaw{"", "via=t"}.Learn("v = t(x)\nadd_.Scalar(v, 1)\nreturn x");
  two.triggers[0].statements[0].ops = {"t", "mT"};
  EXPECT_FALSE(SameCause(two, kThroughUnfold.Learn(kWritesWindows)));
}

TEST(CauseTest, AFaultThatNeedsASubmoduleIsNotOneThatDoesWithout) {
  const Fault plain = kThroughUnfold.Learn(kWritesWindows);
  Fault nested = plain;

  for (Statement& statement : nested.program.statements)
    statement.submodule = true;
  Fault known = plain;
  known.known = true;
  EXPECT_FALSE(SameCause(known, nested));
}

TEST(CauseTest, AnErrorThatFollowsFromAWrongShapeIsThatFault) {
  Fault shape = kNegativeSelect.Learn(kSelectsLast);
  shape.kind = Kind::kShape;
  shape.site = "_select shape";
  Fault error = kThroughUnfold.Learn(kWritesWindows);
  error.kind = Kind::kError;
  error.signature = "ValueError in _reshape";
  EXPECT_FALSE(SameCause(shape, error));
  error.site = shape.site;
  EXPECT_TRUE(SameCause(shape, error));
}

TEST(CauseTest, AKnownFaultTakesInNoOtherSymptomNodeOrRegression) {
  Fault known = kThroughUnfold.Learn(kWritesWindows);
  known.node = "copy (copy.default)";
  const Fault hit = known;
  known.known = true;
  const auto changed = [&](const auto& change) {
    Fault other = hit;
    other.program = WithTwoInputs("v = unfold(x, 0, 1, 1)\nneg_(v)\nreturn x");
    change(other);
    return IsDuplicate(known, other);
  };
  EXPECT_TRUE(changed([](Fault&) {}));
  EXPECT_TRUE(changed([](Fault& f) { f.baseline = {.regression = false}; }));
  EXPECT_FALSE(changed([](Fault& f) { f.baseline = {.regression = true}; }));
  EXPECT_FALSE(changed([](Fault& f) { f.kind = Kind::kShape; }));
  EXPECT_FALSE(changed([](Fault& f) { f.node = "neg (neg.default)"; }));
  EXPECT_FALSE(changed([](Fault& f) { f.changed_from = "another"; }));
}

TEST(CauseTest, OneErrorMessageMayHaveUnrelatedCauses) {
  Fault view = kThroughUnfold.Learn(kWritesWindows);
  Fault other_view = kNegativeSelect.Learn(kSelectsLast);
  Fault cast =
      Flaw{"to.dtype", "casts"}.Learn("v = to.dtype(x, int32)\nreturn v");
  for (Fault* fault : {&view, &other_view, &cast}) {
    fault->kind = Kind::kError;
    fault->signature = "RuntimeError in functional_tensor.py:dispatch: frozen";
  }
  EXPECT_TRUE(SameCause(view, other_view));
  EXPECT_FALSE(SameCause(view, cast));
}

TEST(CauseTest, TellsTwoFaultsOfOneConverterApart) {
  Fault cast = Flaw{"copy_", "mixed-dtypes"}.Learn(
      "v = to.dtype(y, int32)\ncopy_(x, v)\nreturn x");
  Fault broadcast = Flaw{"copy_", "mixed-shapes"}.Learn(
      "v = select.int(y, 0, 0)\ncopy_(x, v)\nreturn x");
  cast.site = broadcast.site = "_copy_ value";
  EXPECT_FALSE(SameCause(cast, broadcast));
  EXPECT_TRUE(SameCause(cast, cast));
}

TEST(CauseTest, AFaultOfOneOptionOrOneOpDoesNotSwallowItsConverter) {
  const auto at_node = [](const Flaw& flaw, const char* body,
                          const char* node) {
    Fault fault = flaw.Learn(body);
    fault.site = "_binary_op value";
    fault.node = node;
    return fault;
  };
  const Fault alpha =
      at_node({"sub.Tensor", "with=alpha"},
              "v = sub.Tensor(x, y, alpha=2)\nreturn v", "sub (sub.Tensor)");
  const Fault product =
      at_node({"mul.Tensor", "is=compute"}, "v = mul.Tensor(x, y)\nreturn v",
              "mul (mul.Tensor)");
  const Fault in_place =
      at_node({"mul_.Tensor", "is=write"}, "mul_.Tensor(x, y)\nreturn x",
              "mul_ (mul_.Tensor)");
  const Fault sum =
      at_node({"add.Tensor", "is=compute"}, "v = add.Tensor(x, y)\nreturn v",
              "add (add.Tensor)");
  EXPECT_FALSE(SameCause(alpha, product));
  EXPECT_FALSE(SameCause(product, sum));
  EXPECT_TRUE(SameCause(product, in_place));
}

TEST(TriggerTest, CoversTheFormsThatReductionWentThrough) {
  const Program seen = WithTwoInputs("v = flip(x, [-1])\nreturn v");
  const auto unclear = [](const Program&, const Evaluation&, bool) {
    return Answer::kUnclear;
  };
  const Program minimal = WithTwoInputs("v = neg(x)\nreturn v");
  EXPECT_FALSE(
      Match(LearnTrigger(minimal, Device::kCpu, unclear, 0), FactsOf(seen)));
  EXPECT_TRUE(Match(LearnTrigger(minimal, Device::kCpu, unclear, 0, {&seen, 1}),
                    FactsOf(seen)));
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
  EXPECT_EQ(known.Obstacles(negating, PipelineNamed("relax-fx")).size(), 1);
  EXPECT_EQ(known.Obstacles(negating, PipelineNamed("relax")).size(), 0);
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

class KnownTest : public testing::Test {
 protected:
  KnownTest() { known_.Put(kNegativeSelect.Learn(kSelectsLast)); }

  KnownFaults::Explanation Explain(const std::string& body,
                                   const std::vector<Flaw>& flaws) const {
    const Verdict wrong = Verdict::Differs(Kind::kValue, "");
    return known_.Explain(
        WithTwoInputs(body), Device::kCpu, PipelineNamed("relax"), wrong,
        [&](const Program& p, const Evaluation&) {
          return std::ranges::any_of(flaws,
                                     [&](const Flaw& f) { return f.In(p); })
                     ? wrong
                     : Verdict();
        });
  }

  KnownFaults known_;
};

TEST_F(KnownTest, ATriggerAppliesToItsPipelineAndThoseBelow) {
  const Facts facts = FactsOf(WithTwoInputs(kSelectsLast));
  EXPECT_EQ(known_.Obstacles(facts, PipelineNamed("relax")).size(), 1);
  EXPECT_TRUE(known_.Obstacles(facts, PipelineNamed("export")).empty());
  EXPECT_TRUE(known_.Obstacles(facts, PipelineNamed("relax-raw")).empty());
}

TEST_F(KnownTest, ANewFaultDoesNotHideBehindAKnownOne) {
  const std::string both =
      "u = select.int(y, 0, -1)\nv = unfold(x, 1, 1, 2)\nneg_(v)\nreturn x, u";
  EXPECT_NE(Explain(both, {kNegativeSelect}).fault, nullptr);
  const auto rest = Explain(both, {kNegativeSelect, kThroughUnfold});
  EXPECT_EQ(rest.fault, nullptr);
  EXPECT_TRUE(kThroughUnfold.In(rest.program));
  EXPECT_FALSE(kNegativeSelect.In(rest.program));
}

TEST_F(KnownTest, ACureAloneDoesNotExplainAnotherSymptom) {
  const auto explanation = known_.Explain(
      WithTwoInputs(kSelectsLast), Device::kCpu, PipelineNamed("relax"),
      Verdict::Differs(Kind::kDType, ""),
      [](const Program&, const Evaluation&) { return Verdict(); });
  EXPECT_EQ(explanation.fault, nullptr);
}

TEST(StoredFaultTest, ReadsBackWholeAndNamesADamagedFile) {
  Fault fault = kThroughUnfold.Learn(kWritesWindows);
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
