#include "src/program/python_sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <span>

#include "src/base/text.h"
#include "src/program/signature.h"

namespace xf {
namespace {

std::string Tuple(const std::vector<std::string>& items) {
  return "(" + Join(items, ", ") + (items.size() == 1 ? ",)" : ")");
}

std::string Owner(const Source& source) {
  return source.nested ? "self.sub0" : "self";
}

// The next elements of `data`, which repeats, as nested lists of that shape.
std::string Nest(const std::vector<double>& data, DType dtype,
                 std::span<const int64_t> sizes, size_t& position) {
  if (!sizes.empty()) {
    std::vector<std::string> items(sizes[0]);
    for (std::string& item : items)
      item = Nest(data, dtype, sizes.subspan(1), position);
    return "[" + Join(items, ", ") + "]";
  }
  const auto next = [&] {
    return PythonValue(AsPython(data[position++ % data.size()], dtype), {});
  };
  std::string real = next();
  return IsComplex(dtype) ? fmt::format("complex({}, {})", real, next()) : real;
}

std::string Literal(const Source& source, const Dims& sizes, int call,
                    const PythonScope& scope) {
  size_t position = 0;
  const bool empty = Count(sizes) == 0;
  // A complex element takes two numbers, so as many elements repeat as well.
  const int64_t period = std::ssize(source.DataIn(call));
  const bool repeats = Count(sizes) > std::max(kLargeSource, period);
  std::string contents = empty ? PythonValue(ToList(sizes), scope)
                               : Nest(source.DataIn(call), source.dtype,
                                      repeats ? Dims{period} : sizes, position);
  if (source.number) return contents;
  std::string text =
      fmt::format("torch.{}({}", empty ? "zeros" : "tensor", contents);
  const bool inferred = source.dtype == DType::kFloat32 ||
                        (!empty && (source.dtype == DType::kInt64 ||
                                    source.dtype == DType::kBool));
  if (!inferred) text += ", dtype=" + PythonValue(source.dtype, scope);
  if (scope.device != Device::kCpu && !source.host) text += ", device=DEVICE";
  if (!repeats) return text + ")";
  return fmt::format("{}).repeat({}).resize_({})", text,
                     (Count(sizes) + period - 1) / period,
                     PythonValue(ToList(sizes), scope));
}

// An expression for the tensor. Adds the line that makes its storage, if it
// needs one, to `body`.
std::string Make(const Program& program, const Source& source, int call,
                 const PythonScope& scope, std::string& body) {
  if (program.IsPlain(source))
    return Literal(source, source.SizesIn(call), call, scope);
  const std::string storage =
      scope.names[source.base.value_or(source.var).id] + "_storage";
  if (!source.base) {
    body += fmt::format(
        "{:{}}{} = {}\n", "", source.IsState() ? 8 : 4, storage,
        Literal(source, {program.StorageSize(source, call)}, call, scope));
  }
  return fmt::format("{}{}.as_strided({}, {}, {})", storage,
                     source.apart && call == 1 ? ".clone()" : "",
                     PythonValue(ToList(source.SizesIn(call)), scope),
                     PythonValue(ToList(source.StridesIn(call)), scope),
                     source.offset);
}

// The positional arguments, with `spell` for each input among them.
std::vector<std::string> Arrange(
    const Signature& signature, const PythonScope& scope,
    const std::function<std::string(const Source&)>& spell) {
  const auto each = [&](Passing passing) {
    std::vector<std::string> items;
    for (const Source* input : signature.Inputs(passing)) {
      const std::string key = "'" + scope.names[input->var.id] + "': ";
      items.push_back((passing == Passing::kInDict ? key : "") + spell(*input));
    }
    return items;
  };
  std::vector<std::string> args = each(Passing::kPositional);
  if (signature.Has(Passing::kInDict))
    args.push_back("{" + Join(each(Passing::kInDict), ", ") + "}");
  if (signature.Has(Passing::kInList))
    args.push_back("[" + Join(each(Passing::kInList), ", ") + "]");
  return args;
}

std::string SizeOf(const std::optional<NamedDim>& named) {
  if (!named) return "torch.export.Dim.AUTO";
  return fmt::format(
      "{}n{}{}", named->scale == 1 ? "" : fmt::format("{} * ", named->scale),
      named->id, named->shift == 0 ? "" : fmt::format(" + {}", named->shift));
}

std::string ShapeOf(const Source& input) {
  std::vector<std::string> dims;
  dims.reserve(input.dynamic.size());
  for (const Dynamic& each : input.dynamic)
    dims.push_back(fmt::format("{}: {}", each.dim, SizeOf(each.named)));
  return dims.empty() ? "None" : "{" + Join(dims, ", ") + "}";
}

}  // namespace

ModuleScope::ModuleScope(const Program& program, Device device)
    : names{VarNames(program), device, program.flavor} {
  for (const Source& source : program.sources) {
    if (source.number) names.numbers.insert(source.var);
  }
  root = names;
  const Signature signature(program);
  for (const Source& source : program.sources) {
    std::string& name = root.names[source.var.id];
    if (source.IsState()) name.insert(0, Owner(source) + ".");
    if (source.passing == Passing::kInDict)
      name = "batch" + signature.Key(source, name);
    if (source.passing == Passing::kInList)
      name = "items" + signature.Key(source, name);
  }
}

std::string PythonParameters(const Program& program, const ModuleScope& scope) {
  const Signature signature(program);
  std::string text;
  const auto add = [&](Passing passing) {
    for (const Source* input : signature.Inputs(passing))
      text += ", " + scope.names.names[input->var.id];
  };
  add(Passing::kPositional);
  if (signature.Has(Passing::kInDict)) text += ", batch";
  if (signature.Has(Passing::kInList)) text += ", items";
  if (signature.Has(Passing::kKeyword)) text += ", *";
  add(Passing::kKeyword);
  return text;
}

std::string PythonInputs(const Program& program, const ModuleScope& scope,
                         int call) {
  const bool alone =
      std::ranges::count(program.sources, false, &Source::IsState) == 1;
  std::string body;
  PythonScope made = scope.names;
  for (const Source& source : program.sources) {
    if (source.IsState()) continue;
    std::string tensor = source.same && source.base
                             ? made.names[source.base->id]
                             : Make(program, source, call, scope.names, body);
    if (source.subclass && !source.same) {
      tensor = program.flavor == Flavor::kWrapper
                   ? "Sub(" + tensor + ")"
                   : tensor + ".as_subclass(Sub)";
    }
    if (source.grad && !source.same)
      tensor += program.IsPlain(source) ? ".requires_grad_()"
                                        : ".detach().requires_grad_()";
    std::string& name = made.names[source.var.id];
    if (alone) {
      name = tensor;
    } else {
      body += fmt::format("    {} = {}\n", name, tensor);
    }
  }
  const Signature signature(program);
  const auto spell = [&](const Source& input) {
    return made.names[input.var.id];
  };
  body += "    return " + Tuple(Arrange(signature, scope.names, spell));
  std::vector<std::string> keywords;
  for (const Source* input : signature.Inputs(Passing::kKeyword))
    keywords.push_back(fmt::format("'{}': {}", scope.names.names[input->var.id],
                                   spell(*input)));
  return body +
         (keywords.empty() ? "\n" : ", {" + Join(keywords, ", ") + "}\n");
}

std::string PythonState(const Program& program, const ModuleScope& scope) {
  std::string body;
  for (const Source& source : program.sources) {
    if (!source.IsState()) continue;
    std::string tensor = source.same && source.base
                             ? scope.root.names[source.base->id]
                             : Make(program, source, 0, scope.names, body);
    if (source.role == Role::kParameter && !source.same) {
      tensor =
          fmt::format("torch.nn.Parameter({}{})", tensor,
                      IsFloat(source.dtype) ? "" : ", requires_grad=False");
    }
    if (source.role == Role::kParameter || source.role == Role::kAttribute) {
      body += fmt::format("        {} = {}\n", scope.root.names[source.var.id],
                          tensor);
    } else {
      body += fmt::format(
          "        {}.register_buffer(\"{}\", {}{})\n", Owner(source),
          scope.names.names[source.var.id], tensor,
          source.role == Role::kTransient ? ", persistent=False" : "");
    }
  }
  for (const Statement& statement : program.statements) {
    if (statement.op->name == "lazy_buffer" && statement.result)
      body += fmt::format("        self.register_buffer(\"{}\", None)\n",
                          scope.names.names[statement.result->id]);
  }
  return body;
}

std::string PythonDynamic(const Program& program, const ModuleScope& scope) {
  bool dynamic = false;
  std::map<int64_t, NamedDim> roots;
  for (const Source& source : program.sources) {
    for (const Dynamic& each : source.dynamic) {
      dynamic = true;
      if (each.named) roots[each.named->id] = *each.named;
    }
  }
  if (!dynamic) return "";
  std::string text;
  for (const auto& [id, root] : roots)
    text += fmt::format("n{0} = torch.export.Dim(\"n{0}\", min={1}, max={2})\n",
                        id, root.min, root.max);
  const Signature signature(program);
  std::vector<std::string> shapes = Arrange(signature, scope.names, ShapeOf);
  for (const Source* input : signature.Inputs(Passing::kKeyword))
    shapes.push_back(ShapeOf(*input));
  return text + "DYNAMIC = " + Tuple(shapes) + "\n";
}

}  // namespace xf
