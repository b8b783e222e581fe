// Holds the arguments that the generator draws against the ops' schemas and the
// samples of PyTorch's OpInfo, class by class.

#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <map>
#include <set>

#include "src/base/data.h"
#include "src/base/text.h"
#include "src/generate/statements.h"
#include "src/program/edit.h"
#include "tests/support/seeded_test.h"

namespace xf {
namespace {

using Classes = std::set<std::pair<std::string, std::string>>;

// opinfo_classes.py defines the same classes for PyTorch's samples.
void Classify(const Builder& builder, const Value& value, const Dims* first,
              std::set<std::string>& classes) {
  if (const Var* var = value.As<Var>()) {
    const TensorInfo& info = builder.Info(*var);
    classes.insert(fmt::format("rank-{}", std::min<int64_t>(info.rank(), 3)));
    if (info.count == 0) classes.insert("empty");
    if (first != nullptr && info.sizes != *first) classes.insert("other-shape");
  } else if (const List* list = value.As<List>()) {
    classes.insert(fmt::format("length-{}", std::min<size_t>(list->size(), 2)));
    for (const Value& item : *list) Classify(builder, item, nullptr, classes);
  } else if (value.Is<bool>() || value.Is<Complex>()) {
    classes.insert(value.Is<bool>() ? "bool" : "complex");
  } else if (value.IsNumber() && !std::isfinite(value.Number())) {
    classes.insert("non-finite");
  } else if (value.IsNumber()) {
    classes.insert(value.Is<double>() ? "float" : "int");
    if (value.Number() <= 0)
      classes.insert(value.Number() < 0 ? "negative" : "zero");
  } else if (const auto* property = value.As<Property>()) {
    classes.insert(property->what >= Property::What::kShape ? "symbolic"
                                                            : "given");
  } else {
    classes.insert(value.Is<Absent>() || value.Equals(Word::kNone) ? "default"
                                                                   : "given");
  }
}

// Removes the classes of one drawn statement from those that are `wanted`.
void Draw(const Op& op, Random& random, Classes& wanted) {
  Swarm swarm = Swarm::Everything();
  swarm.set_other_class(random.OneOf({0.1, 0.4}));
  if (random.Chance(0.2))
    swarm.set_dtypes({random.OneOf({DType::kComplex64, DType::kBool})});
  Builder builder({}, Device::kCpu, swarm, random);
  if (random.Chance(0.5))
    builder.AddSource({.sizes = {2, 1, 3}, .data = {1, 2}});
  Statement statement{.op = &op, .args = List(op.params.size())};
  if (!DrawMissingArguments(builder, statement)) return;
  // An op may change its operand's shape, so the classes are taken first.
  const std::optional<Var> subject = Subject(statement);
  const Dims first = subject ? builder.Info(*subject).sizes : Dims();
  Classes drawn;
  for (size_t i = 0; i < op.params.size(); ++i) {
    std::set<std::string> classes;
    Classify(builder, statement.args[i], &first, classes);
    for (const std::string& each : classes)
      drawn.emplace(op.params[i].name, each);
  }
  statement.no_grad = true;
  if (!builder.Append(statement)) return;
  for (const auto& each : drawn) wanted.erase(each);
}

std::map<std::string, Classes> ClassesOfPyTorch() {
  std::string names;
  for (const Op& op : AllOps())
    names += op.Has(kPythonOnly) ? "" : op.name + "\n";
  const Path in = Path(testing::TempDir()) / "overloads.txt";
  const Path out = Path(testing::TempDir()) / "classes.txt";
  WriteFile(in, names);
  const std::string command =
      fmt::format("'{}' '{}' '{}' '{}'", DefaultPython().string(),
                  DataPath("tests/generate/opinfo_classes.py").string(),
                  in.string(), out.string());
  EXPECT_EQ(std::system(command.c_str()), 0);
  std::map<std::string, Classes> classes;
  std::ifstream lines(out);
  for (std::string op, param, kind; lines >> op >> param >> kind;)
    classes[op].emplace(param, kind);
  return classes;
}

// A negative epsilon leaves rounding without a bound, so the rules reject it.
bool IsInvalid(const Op& op, const std::string& param,
               const std::string& kind) {
  return op.name == "layer_norm" && param == "eps" && kind == "negative";
}

using ArgumentClassesTest = SeededTest;

TEST_F(ArgumentClassesTest, TheGeneratorDrawsEachClassThatPyTorchTests) {
  size_t all = 0;
  size_t invalid = 0;
  auto classes = ClassesOfPyTorch();
  for (auto& [name, wanted] : classes) {
    const Op& op = OpNamed(name);
    all += wanted.size();
    invalid += std::erase_if(wanted, [&](const auto& each) {
      return IsInvalid(op, each.first, each.second);
    });
    for (int draws = 0; draws < 100'000 && !wanted.empty(); ++draws)
      Draw(op, random_, wanted);
    std::string missing;
    for (const auto& [param, kind] : wanted)
      missing += fmt::format(" {}:{}", param, kind);
    EXPECT_TRUE(wanted.empty()) << "never drawn: " << name << missing;
  }
  fmt::print("{} classes of {} ops, of which {} are invalid in programs\n", all,
             classes.size(), invalid);
  EXPECT_GT(classes.size(), 200);
}

}  // namespace
}  // namespace xf
