#include "src/program/spelling.h"

#include <fmt/format.h>

#include <cmath>

#include "src/base/text.h"
#include "src/program/text.h"

namespace xf {
namespace {

// A `{name}` or `{name.form}` in a pattern.
struct Hole {
  std::string_view name;
  std::string_view form;
};

// Calls `on_text` and `on_hole` for the pieces of `pattern`, in order.
template <typename OnText, typename OnHole>
void Walk(std::string_view pattern, OnText on_text, OnHole on_hole) {
  for (size_t open = 0; (open = pattern.find('{')) != std::string_view::npos;) {
    const size_t close = pattern.find('}');
    const std::string_view inside = pattern.substr(open + 1, close - open - 1);
    const size_t dot = std::min(inside.find('.'), inside.size());
    on_text(pattern.substr(0, open));
    on_hole(Hole{inside.substr(0, dot), inside.substr(dot)});
    pattern.remove_prefix(close + 1);
  }
  on_text(pattern);
}

// A bit for each parameter that the pattern names.
unsigned NamedParams(const Op& op, std::string_view pattern) {
  unsigned named = 0;
  Walk(
      pattern, [](std::string_view) {},
      [&](Hole hole) {
        const int param = op.FindParam(hole.name);
        if (param >= 0) named |= 1U << param;
      });
  return named;
}

bool Fits(const Value& value, std::string_view form) {
  if (form == ".method") {
    return value.Is<DType>() ? !Traits(*value.As<DType>()).method.empty()
                             : value.Equals(Word::kCpu);
  }
  if (form == ".grad") return value.Is<bool>();
  if (form == ".star") return value.Is<List>() && !value.As<List>()->empty();
  if (form == ".index") return value.Is<List>();
  return !value.Is<Absent>();
}

std::string PythonWord(Word word, Device device) {
  if (word == Word::kNone) return "None";
  if (word == Word::kEllipsis) return "...";
  if (word == Word::kDevice) {
    return device == Device::kCpu
               ? "\"cpu\""
               : fmt::format("\"{}:0\"", kDeviceName(device));
  }
  if (word == Word::kCpu || word >= Word::kFloor) {
    return fmt::format("\"{}\"", kWordName(word));
  }
  return fmt::format("torch.{}", kWordName(word));
}

std::vector<std::string> PythonEach(const List& list,
                                    const PythonScope& scope) {
  std::vector<std::string> items;
  items.reserve(list.size());
  for (const Value& item : list) items.push_back(PythonValue(item, scope));
  return items;
}

std::string FillHole(const Value& value, std::string_view form,
                     const PythonScope& scope) {
  if (form.empty()) return PythonValue(value, scope);
  if (const auto* dtype = value.As<DType>())
    return std::string(Traits(*dtype).method);
  if (value.Is<Word>()) return "cpu";
  if (value.Is<bool>()) return value.Equals(true) ? "enable_grad" : "no_grad";
  const List& list = *value.As<List>();
  return list.empty() ? "()" : PythonItems(list, scope);
}

std::string OtherArguments(const Statement& statement, unsigned named,
                           const PythonScope& scope) {
  std::vector<std::string> args;
  bool by_name = false;
  for (size_t i = 0; i < statement.args.size(); ++i) {
    const Param& param = statement.op->params[i];
    if ((named >> i & 1) != 0) continue;
    // Past a gap or a keyword, Python takes only keywords.
    by_name = by_name || statement.args[i].Is<Absent>() || param.keyword_only ||
              (statement.keywords && !param.positional_only);
    if (statement.args[i].Is<Absent>()) continue;
    args.push_back((by_name ? param.name + "=" : "") +
                   PythonValue(statement.args[i], scope));
  }
  return Join(args, ", ");
}

}  // namespace

bool CanSpell(const Statement& statement, size_t spelling) {
  const Op& op = *statement.op;
  const auto& [name, pattern, is_expression] = op.spellings[spelling];
  if (statement.result &&
      (!is_expression || op.family == Family::kForeach || op.Has(kNoResult))) {
    return false;
  }
  bool fits = true;
  bool takes_others = false;
  Walk(
      pattern, [](std::string_view) {},
      [&](Hole hole) {
        takes_others = takes_others || hole.name == "*";
        const int param = op.FindParam(hole.name);
        fits = fits && (param < 0 || Fits(statement.args[param], hole.form));
      });
  const unsigned named = NamedParams(op, pattern);
  for (size_t i = 0; i < op.params.size(); ++i) {
    if (statement.args[i].Is<Absent>() || (named >> i & 1) != 0) continue;
    if (!takes_others || (op.params[i].aten_only && name != "aten"))
      return false;
  }
  return fits;
}

size_t CanonicalSpelling(const Statement& statement) {
  size_t spelling = 0;
  while (spelling + 1 < statement.op->spellings.size() &&
         !CanSpell(statement, spelling)) {
    ++spelling;
  }
  return spelling;
}

std::string PythonValue(const Value& value, const PythonScope& scope) {
  if (const auto* flag = value.As<bool>()) return *flag ? "True" : "False";
  if (const auto* whole = value.As<int64_t>()) return std::to_string(*whole);
  if (const auto* real = value.As<double>()) {
    return std::isfinite(*real) ? FormatReal(*real)
                                : "float(\"" + FormatReal(*real) + "\")";
  }
  if (const auto* number = value.As<Complex>()) return FormatComplex(*number);
  if (const auto* dtype = value.As<DType>()) {
    return fmt::format("torch.{}", kDTypeName(*dtype));
  }
  if (const auto* word = value.As<Word>())
    return PythonWord(*word, scope.device);
  if (const auto* var = value.As<Var>()) return scope.names[var->id];
  if (const auto* property = value.As<Property>()) {
    const std::string& of = scope.names[property->of.id];
    if (property->what == Property::What::kItem)
      return scope.numbers.contains(property->of) ? of : of + ".item()";
    return property->what == Property::What::kSize
               ? fmt::format("{}.shape[{}]", of, property->dim)
               : fmt::format("{}.{}", of, kPropertyName(property->what));
  }
  if (const auto* slice = value.As<Slice>()) {
    std::vector<std::string> parts = PythonEach(slice->parts, scope);
    if (parts.back().empty()) parts.pop_back();
    return Join(parts, ":");
  }
  if (const auto* list = value.As<List>()) {
    return "[" + PythonItems(*list, scope) + "]";
  }
  return "";
}

std::string PythonItems(const List& list, const PythonScope& scope) {
  return Join(PythonEach(list, scope), ", ");
}

std::string PythonStatement(const Statement& statement,
                            const PythonScope& scope) {
  const Op& op = *statement.op;
  const std::string& pattern = op.spellings[statement.spelling].pattern;
  std::string code =
      statement.result ? scope.names[statement.result->id] + " = " : "";
  Walk(
      pattern, [&](std::string_view text) { code += text; },
      [&](Hole hole) {
        if (hole.name == "override") {
          code += scope.flavor == Flavor::kAttribute ? "imag" : "sgn()";
        } else if (hole.name == "result") {
          code += statement.result ? scope.names[statement.result->id] : "";
        } else if (hole.name == "device_type") {
          code += fmt::format("\"{}\"", kDeviceName(scope.device));
        } else if (hole.name == "*") {
          code += OtherArguments(statement, NamedParams(op, pattern), scope);
          if (code.ends_with(", ")) code.resize(code.size() - 2);
        } else {
          code += FillHole(statement.Arg(hole.name), hole.form, scope);
        }
      });
  if (op.Has(kPicks)) code += fmt::format("[{}]", statement.pick);
  return code;
}

}  // namespace xf
