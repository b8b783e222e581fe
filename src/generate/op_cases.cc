#include "src/generate/op_cases.h"

#include <algorithm>
#include <tuple>

#include "src/base/text.h"
#include "src/feature/describe.h"
#include "src/generate/data.h"
#include "src/generate/draft.h"
#include "src/generate/liveness.h"
#include "src/generate/parts.h"
#include "src/generate/statements.h"
#include "src/program/text.h"

namespace xf {
namespace {

constexpr int kCandidates = 8;
constexpr int kDraws = 24;
constexpr int kMostFruitlessRounds = 4;
constexpr double kNewOperand = 0.85;
constexpr double kOtherClass = 0.25;

// Targets' own tests have the plain tensors, so the classic edges come first. A
// layout goes with a dtype, since few back ends fail on both.
const std::vector<Specimen>& Specimens() {
  using enum DType;
  using enum Layout;
  static const std::vector<Specimen> kSpecimens = {
      {kFloat32, {3, 4}, kTransposed},
      {kInt64, {2, 3, 4}},
      {kFloat64, {3, 3}, kGapped, Role::kBuffer},
      {kFloat32, {}},
      {kFloat32, {0, 3}},
      {kFloat16, {2, 3, 2, 2}, kTransposed, std::nullopt},
      {kBool, {3, 2}, kExpanded},
      {kUInt8, {3, 1, 2}},
      {kFloat32, {3, 3}},
      {kInt32, {4, 3}, kTransposed, Role::kBuffer},
      {kBFloat16, {6}},
      {kFloat32, {2, 3, 2}, kExpanded},
      {kInt8, {2, 3, 4}, kTransposed},
      {kInt64, {2, 0, 3}},
      {kComplex64, {3, 2}},
      {kInt16, {5}},
      {.role = std::nullopt, .feature = Feature::kGradients},
      // These come last, since most of their cases cannot share a module.
      {.sizes = {4, 3}, .feature = Feature::kDynamic},
      {.feature = Feature::kDataValues},
      {.feature = Feature::kSubclass},
      {.sizes = {3, 1, 2}, .feature = Feature::kDynamic}};
  return kSpecimens;
}

Specimen DrawSpecimen(Random& random) {
  const std::vector<Specimen>& all = Specimens();
  Specimen specimen{
      random.Chance(0.1) ? static_cast<DType>(random.Below(kDTypeName.size()))
                         : random.Pick(all).dtype,
      random.Pick(all).sizes,
      static_cast<Layout>(random.Below(kLayoutName.size())), std::nullopt};
  if (const size_t role = random.Below(kRoleName.size() + 1);
      role < kRoleName.size())
    specimen.role = static_cast<Role>(role);
  return specimen;
}

// The other facts follow from these, or say nothing of a lone statement.
bool IsClass(const Fact& fact) {
  if (fact.topic == Topic::kArgument) return !fact.value.starts_with("!=");
  if (fact.topic != Topic::kTensor) return fact.topic != Topic::kGroup;
  if (kDTypeName.Find(fact.value)) return true;
  if (fact.subject == "result") return false;
  return fact.value == "rank0" || fact.value == "strided" ||
         fact.value == "negative" || fact.value == "subclass" ||
         fact.value == "grad" ||
         (fact.subject == "self" &&
          (fact.value == "offset" || fact.value == "overlapping" ||
           fact.value == "has-size-1" || fact.value.starts_with("from-")));
}

uint64_t PairOf(uint64_t a, uint64_t b) { return Random(a, b).Next(); }

}  // namespace

OpCases::OpCases(const Op& op, Device device, uint64_t seed)
    : op_(&op), device_(device), random_(StableHash(op.name), seed) {}

bool OpCases::Exist(const Op& op) {
  return !op.ContinuesBlock() && op.family != Family::kSubclass;
}

bool OpCases::exhausted() const {
  return round_ >= kRounds ||
         (round_ >= kRoundsOfSingles && fruitless_ >= kMostFruitlessRounds);
}

Swarm OpCases::SwarmFor(DType dtype) {
  using enum Feature;
  Swarm swarm =
      round_ == 0
          ? Swarm::With({})
          : Swarm::With({kOptionalArguments, kSpellings, kKeywords, kEdgeValues,
                         kProperties, kStrides, kSubmodules});
  for (const Part& part : AllParts()) {
    if (op_->family >= Family::kCustom && std::ranges::count(part.ops, op_) > 0)
      swarm.Set(part.feature, true);
  }
  swarm.Set(kBuffers, op_->family == Family::kState);
  swarm.set_new_operand(kNewOperand);
  swarm.set_distinct_members(true);
  // The usual classes come first, since more back ends take them.
  swarm.set_other_class(round_ < kRoundsOfSingles / 2 ? 0 : kOtherClass);
  // A creation op's dtype is an argument, and so is a conversion's second.
  const bool mixes =
      round_ > 0 && op_->family != Family::kCreate && random_.Chance(0.5);
  swarm.set_dtypes(
      {mixes ? static_cast<DType>(random_.Below(kCommonDTypes)) : dtype});
  return swarm;
}

std::optional<OpCases::Candidate> OpCases::Draw(Specimen specimen) {
  const bool takes_any = op_->params[0].recipe == "any" && !op_->MarksBlock();
  const auto suits = [&] {
    return TakesSubject(*op_, {.dtype = specimen.dtype,
                               .sizes = specimen.sizes,
                               .count = Count(specimen.sizes)});
  };
  for (const Dims& sizes : {Dims{3, 4}, Dims{2, 3, 4}}) {
    if (!suits()) specimen.sizes = sizes;
  }
  // An op that does not take the dtype has other classes to cover.
  for (const DType dtype : {DType::kFloat32, DType::kInt64, DType::kBool}) {
    if (!suits()) specimen.dtype = dtype;
  }
  Swarm swarm = SwarmFor(specimen.dtype);
  if (specimen.feature) swarm.Set(*specimen.feature, true);
  // A dtype that is asked for may go unheeded, which shows only on another.
  if (op_->family == Family::kCreate && round_ > 0 && random_.Chance(0.5))
    specimen.dtype = static_cast<DType>(random_.Below(kCommonDTypes));
  Builder builder({}, device_, swarm, random_);
  const Var subject = AddSpecimen(builder, specimen);
  if (!AppendRandom(builder, *op_, takes_any ? Value(subject) : Value()))
    return std::nullopt;
  std::optional<Program> program = FinishCase(builder);
  if (!program) return std::nullopt;
  const Evaluation evaluation = Evaluate(*program, device_);
  if (!evaluation.valid()) return std::nullopt;

  size_t place = program->statements.size() - 1;
  while (program->statements[place].op != op_) --place;
  const StepInfo& step = evaluation.steps[place];
  const TensorInfo main =
      step.result && (step.operands.empty() || op_->family == Family::kCreate)
          ? *step.result
      : step.operands.empty() ? TensorInfo{.count = 1}
                              : step.operands[0].before;
  Candidate candidate{.dtype = main.dtype,
                      .elements = step.result.value_or(main).count};
  const Facts facts = Describe(*program, evaluation);
  // With no elements, it could show no mistake in its other classes.
  const bool is_empty = candidate.elements == 0 || main.count == 0;
  for (const Fact& fact : facts.statements[place].facts) {
    if (is_empty ? fact.value == "empty" : IsClass(fact))
      candidate.classes.push_back(StableHash(fact.Text()));
  }
  candidate.classes.push_back(main.sizes.size() + (is_empty ? kMaxRank : 0));
  if (!is_empty && !step.operands.empty() &&
      step.operands[0].before.dtype != main.dtype) {
    candidate.classes.push_back(
        StableHash("as " + std::string(kDTypeName(main.dtype))));
  }
  if (program->IsDynamic()) candidate.classes.push_back(StableHash("dynamic"));
  candidate.program = *std::move(program);
  return candidate;
}

std::pair<int, int> OpCases::Gain(const Candidate& candidate) const {
  const std::vector<uint64_t>& classes = candidate.classes;
  std::pair<int, int> gain;
  for (size_t i = 0; i < classes.size(); ++i) {
    gain.first += covered_.contains(classes[i]) ? 0 : 1;
    for (size_t j = 0; j < i; ++j)
      gain.second += covered_.contains(PairOf(classes[i], classes[j])) ? 0 : 1;
  }
  return gain;
}

std::optional<Case> OpCases::Next() {
  constexpr int64_t kEnoughElements = 4;
  const bool of_singles = round_ < kRoundsOfSingles;
  std::optional<Candidate> best;
  std::tuple<bool, int, int> best_score;
  for (int draws = 0, drawn = 0; draws < kDraws && drawn < kCandidates;
       ++draws) {
    Specimen specimen =
        of_singles ? Specimens()[round_] : DrawSpecimen(random_);
    // A product of many distinct elements is too large to be exact.
    if (drawn == 0 && draws >= kDraws / 2) {
      for (int64_t& size : specimen.sizes) size = std::min<int64_t>(size, 2);
    }
    // Not every op takes every layout.
    if (drawn == 0 && draws >= kDraws / 4)
      specimen.layout = Layout::kContiguous;
    std::optional<Candidate> candidate = Draw(std::move(specimen));
    if (!candidate) continue;
    ++drawn;
    const auto [singles, pairs] = Gain(*candidate);
    if (singles == 0 && (of_singles || pairs == 0)) continue;
    const std::tuple score(of_singles && candidate->elements >= kEnoughElements,
                           singles, pairs);
    if (best && score <= best_score) continue;
    best = std::move(candidate);
    best_score = score;
  }
  const int round = round_++;
  fruitless_ = best || of_singles ? 0 : fruitless_ + 1;
  if (!best) return std::nullopt;
  for (size_t i = 0; i < best->classes.size(); ++i) {
    covered_.insert(best->classes[i]);
    for (size_t j = 0; j < i; ++j)
      covered_.insert(PairOf(best->classes[i], best->classes[j]));
  }
  // The first case stays plain, so that its refusal is one of the op.
  if (round > 0)
    Widen(best->program, device_, random_, /*non_finite=*/round % 4 == 2);
  // The chains write through each view and conversion, so here that waits for
  // later rounds.
  if (round > 0 && (op_->params[0].access != Access::kAlias ||
                    (round > kRoundsOfSingles / 3 && round % 2 == 1)))
    RevealAliasing(best->program, device_, random_);
  return Case{FormatProgram(best->program), "ops", op_->name,
              std::string(kDTypeName(best->dtype)), of_singles ? 1 : 2};
}

}  // namespace xf
