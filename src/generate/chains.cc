#include "src/generate/chains.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/text.h"
#include "src/generate/data.h"
#include "src/generate/draft.h"
#include "src/generate/statements.h"
#include "src/program/edit.h"
#include "src/program/spelling.h"
#include "src/program/text.h"

namespace xf {
namespace {

constexpr int kAttempts = 16;

Var Fresh(Builder& builder, DType dtype, Dims sizes) {
  return AddSpecimen(builder, {dtype, std::move(sizes)});
}

DType OtherThan(DType dtype) {
  return dtype == DType::kFloat64 ? DType::kFloat32 : DType::kFloat64;
}

Value Drawn(Builder& builder, const Op& op, Var latest) {
  const bool takes = op.params[0].recipe == "any";
  if ((takes && !TakesSubject(op, builder.Info(latest))) ||
      !AppendRandom(builder, op, takes ? Value(latest) : Value()))
    return {};
  if (op.Writes()) return latest;
  const Var result = builder.program().statements.back().result.value();
  return builder.Info(result).count > 0 ? Value(result) : Value();
}

Link DrawnLink(const Op& op) {
  return {op.name, [&op](Builder& builder, Var, Var latest) {
            return Drawn(builder, op, latest);
          }};
}

std::vector<Link> LinksOf(Family family) {
  std::vector<Link> links;
  for (const Op& op : AllOps()) {
    if (op.family == family && !op.Has(kOfComplex))
      links.push_back(DrawnLink(op));
  }
  return links;
}

Value Convert(Builder& builder, const Op& op, Var tensor, DType dtype,
              bool copy) {
  Statement statement{
      .op = &op, .args = List(op.params.size()), .result = builder.NewVar()};
  for (size_t i = 0; i < op.params.size(); ++i) {
    const std::string& name = op.params[i].name;
    if (name == "self") statement.args[i] = tensor;
    if (name == "dtype") statement.args[i] = dtype;
    if (name == "other") statement.args[i] = Fresh(builder, dtype, {1});
    if (name == "copy" && copy) statement.args[i] = true;
    if (name == "device")
      statement.args[i] =
          builder.device() == Device::kCpu ? Word::kCpu : Word::kDevice;
  }
  RepairSpelling(statement);
  return builder.Append(statement) ? Value(*statement.result) : Value();
}

// `context` is a flag of the statement, such as Statement::no_grad.
Value Write(Builder& builder, std::string_view op, List args,
            bool Statement::* context = nullptr) {
  Statement statement{.op = &OpNamed(op), .args = std::move(args)};
  statement.args.resize(statement.op->params.size());
  if (context != nullptr) statement.*context = true;
  RepairSpelling(statement);
  return builder.Append(statement, /*must_matter=*/true) ? Value(true)
                                                         : Value();
}

// `write` gets the first tensor, the latest, and what is known of the latest.
Link WriteLink(
    std::string name,
    const std::function<Value(Builder&, Var, Var, const TensorInfo&)>& write) {
  return {std::move(name), [write](Builder& builder, Var first, Var latest) {
            const TensorInfo info = builder.Info(latest);
            return write(builder, first, latest, info).Is<Absent>()
                       ? Value()
                       : Value(latest);
          }};
}

void Finish(Builder& builder, Case place, std::vector<Case>& cases) {
  std::optional<Program> program = FinishCase(builder);
  if (!program) return;
  Widen(*program, builder.device(), builder.random());
  place.text = FormatProgram(*program);
  cases.push_back(std::move(place));
}

}  // namespace

std::span<const Link> Conversions() {
  static const std::vector<Link> kLinks = [] {
    std::vector<Link> links;
    for (const Op& op : AllOps()) {
      const auto add = [&](const char* how, bool casts, bool copy) {
        links.push_back({op.name + how,
                         [&op, casts, copy](Builder& builder, Var, Var latest) {
                           const DType own = builder.Info(latest).dtype;
                           return Convert(builder, op, latest,
                                          casts ? OtherThan(own) : own, copy);
                         }});
      };
      if (op.family != Family::kConvert) continue;
      add("", false, false);
      if (op.FindParam("dtype") >= 0 || op.FindParam("other") >= 0)
        add(", casting", true, false);
      if (op.FindParam("copy") >= 0) add(", copy=True", false, true);
    }
    return links;
  }();
  return kLinks;
}

std::span<const Link> Creations() {
  static const std::vector<Link> kLinks = LinksOf(Family::kCreate);
  return kLinks;
}

std::span<const Link> Views() {
  static const std::vector<Link> kLinks = LinksOf(Family::kView);
  return kLinks;
}

std::span<const Link> Reshapes() {
  static const std::vector<Link> kLinks = LinksOf(Family::kMetadata);
  return kLinks;
}

std::span<const Link> Writes() {
  using B = Builder&;
  using Info = const TensorInfo&;
  static constexpr int64_t kThree = 3;
  // clang-format off
  static const std::vector<Link> kLinks = {
      WriteLink("add_", [](B b, Var, Var v, Info) { return Write(b, "add_.Scalar", {v, kThree}); }),
      WriteLink("copy_", [](B b, Var, Var v, Info i) { return Write(b, "copy_", {v, Fresh(b, i.dtype, i.sizes)}); }),
      WriteLink("add_ to the base", [](B b, Var first, Var, Info) { return Write(b, "add_.Scalar", {first, kThree}); }),
      WriteLink("copy_, casting", [](B b, Var, Var v, Info i) { return Write(b, "copy_", {v, Fresh(b, DType::kInt32, i.sizes)}); }),
      WriteLink("copy_, broadcasting", [](B b, Var, Var v, Info i) { return Write(b, "copy_", {v, Fresh(b, i.dtype, i.rank() > 1 ? Dims{i.sizes.back()} : Dims())}); }),
      WriteLink("copy_ from it", [](B b, Var, Var v, Info i) { return Write(b, "copy_", {Fresh(b, i.dtype, i.sizes), v}); }),
      WriteLink("add_ of itself", [](B b, Var, Var v, Info) { return Write(b, "add_.Tensor", {v, v}); }),
      WriteLink("add_ in a submodule", [](B b, Var, Var v, Info) { return Write(b, "add_.Scalar", {v, kThree}, &Statement::submodule); }),
      WriteLink("add_ under no_grad", [](B b, Var, Var v, Info) { return Write(b, "add_.Scalar", {v, kThree}, &Statement::no_grad); }),
      WriteLink("out=", [](B b, Var, Var v, Info i) { return Write(b, "neg.out", {Fresh(b, i.dtype, i.sizes), v}); }),
      WriteLink("_foreach_add_", [](B b, Var, Var v, Info) { return Write(b, "_foreach_add_.Scalar", {List{v}, kThree}); }),
      DrawnLink(OpNamed("setitem")),
      DrawnLink(OpNamed("fill_.Scalar")),
      DrawnLink(OpNamed("index_put_")),
      DrawnLink(OpNamed("unsqueeze_")),
      DrawnLink(OpNamed("custom_scale_")),
  };
  // clang-format on
  return kLinks;
}

std::optional<Program> Chain(std::span<const Link* const> links,
                             std::optional<Role> role, Device device) {
  static const Swarm kSwarm = [] {
    Swarm swarm = Swarm::With({Feature::kOptionalArguments});
    swarm.set_new_operand(1);
    return swarm;
  }();
  static const std::vector<Dims> kShapes = {
      {3, 3}, {3, 4}, {2, 3, 3}, {2, 1, 4}};
  std::string name(role ? kRoleName(*role) : "");
  for (const Link* link : links) name += link->name;
  Random random(StableHash(name));
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Builder builder({}, device, kSwarm, random);
    Var first =
        AddSpecimen(builder, {.sizes = random.Pick(kShapes), .role = role});
    Value latest = first;
    for (const Link* link : links) {
      if (!latest.Is<Var>()) break;
      const size_t before = builder.program().statements.size();
      latest = link->append(builder, first, *latest.As<Var>());
      if (before == 0 && latest.Is<Var>() &&
          builder.program().statements.back().op->family == Family::kCreate)
        first = *latest.As<Var>();
    }
    if (!latest.Is<Var>()) continue;
    if (std::optional<Program> program = FinishCase(builder)) return program;
  }
  return std::nullopt;
}

std::vector<Case> Casts(DType from, std::span<const DType> targets,
                        Device device) {
  static const Swarm kSwarm = Swarm::With({});
  Random random(static_cast<uint64_t>(from));
  std::vector<Case> cases;
  for (const DType to : targets) {
    for (const std::string op : {"to.dtype", "copy_"}) {
      Builder builder({}, device, kSwarm, random);
      Source source = SourceOf({from, {2, 3}}, random);
      // A negative number has no defined cast to an unsigned type.
      for (auto* data : {&source.data, &source.next}) {
        for (double& value : *data)
          value = to != DType::kBool && Traits(to).lowest == 0 ? std::abs(value)
                                                               : value;
      }
      const Var tensor = builder.AddSource(std::move(source));
      const Value done =
          op == "copy_"
              ? Write(builder, op, {Fresh(builder, to, {2, 3}), tensor})
              : Convert(builder, OpNamed(op), tensor, to, /*copy=*/false);
      if (done.Is<Absent>()) continue;
      Finish(builder,
             {.table = "casts",
              .row = fmt::format("{} from {}", op, kDTypeName(from)),
              .column = std::string(kDTypeName(to))},
             cases);
    }
  }
  return cases;
}

std::vector<Case> KindsOfState(Role role, Device device) {
  static const Swarm kSwarm = Swarm::With({});
  Random random(static_cast<uint64_t>(role));
  std::vector<Case> cases;
  const auto add = [&](const Specimen& specimen, std::string_view column,
                       const std::function<void(Builder&, Source&)>& prepare) {
    for (const bool writes : {true, false}) {
      // A write reads too, so for other dtypes one case will do.
      if (!writes && specimen.dtype != DType::kFloat32 &&
          cases.back().column == column)
        continue;
      Builder builder({}, device, kSwarm, random);
      Source source = SourceOf(specimen, random);
      if (prepare) prepare(builder, source);
      const Var read = source.base.value_or(Var());
      const Var state = builder.AddSource(std::move(source));
      const Var input = Fresh(builder, specimen.dtype, specimen.sizes);
      if (writes &&
          Write(builder, "add_.Tensor", {state, input},
                role == Role::kParameter ? &Statement::no_grad : nullptr)
              .Is<Absent>())
        continue;
      // Rare dtypes have no arithmetic.
      if (!builder.Emit("add.Tensor", {read == Var() ? state : read, input})
               .Is<Var>() &&
          !builder.Emit("clone", {state}).Is<Var>())
        continue;
      Finish(builder,
             {.table = "state",
              .row = fmt::format("{}, {}", kRoleName(role),
                                 writes ? "written" : "read"),
              .column = std::string(column)},
             cases);
    }
  };
  for (size_t i = 0; i < kLayoutName.size(); ++i) {
    const auto layout = static_cast<Layout>(i);
    add({.layout = layout, .role = role}, kLayoutName(layout), {});
  }
  add({.sizes = {}, .role = role}, "rank 0", {});
  add({.sizes = {0, 3}, .role = role}, "empty", {});
  if (role != Role::kInput)
    add({.role = role}, "nested",
        [](Builder&, Source& source) { source.nested = true; });
  add({.role = role}, "shared", [](Builder& builder, Source& source) {
    source.base = builder.AddSource(source);
    source.strides = {1, source.sizes[0]};
    source.data.clear();
    source.next.clear();
  });
  // The roles take the rare dtypes in turn.
  for (size_t i = 0; i < kDTypeName.size(); ++i) {
    if (i >= kCommonDTypes && role != Role::kInput &&
        i % kRoleName.size() != static_cast<size_t>(role))
      continue;
    const auto dtype = static_cast<DType>(i);
    if (dtype != DType::kFloat32)
      add({.dtype = dtype, .role = role}, kDTypeName(dtype), {});
  }
  return cases;
}

}  // namespace xf
