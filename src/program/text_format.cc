#include <fmt/format.h>

#include <cmath>

#include "src/base/text.h"
#include "src/program/spelling.h"
#include "src/program/text.h"

namespace xf {
namespace {

using VarNameList = std::vector<std::string>;

std::string FormatValue(const Value& value, const VarNameList& names);

std::vector<std::string> FormatEach(const List& list,
                                    const VarNameList& names) {
  std::vector<std::string> items;
  items.reserve(list.size());
  for (const Value& item : list) items.push_back(FormatValue(item, names));
  return items;
}

std::string FormatValue(const Value& value, const VarNameList& names) {
  if (const auto* flag = value.As<bool>()) return *flag ? "true" : "false";
  if (const auto* whole = value.As<int64_t>()) return std::to_string(*whole);
  if (const auto* real = value.As<double>()) return FormatReal(*real);
  if (const auto* number = value.As<Complex>()) return FormatComplex(*number);
  if (const auto* dtype = value.As<DType>())
    return std::string(kDTypeName(*dtype));
  if (const auto* word = value.As<Word>()) return std::string(kWordName(*word));
  if (const auto* var = value.As<Var>()) return names[var->id];
  if (const auto* property = value.As<Property>()) {
    const bool sized = property->what == Property::What::kSize;
    return fmt::format("{}.{}{}", names[property->of.id],
                       kPropertyName(property->what),
                       sized ? fmt::format("({})", property->dim) : "");
  }
  if (const auto* slice = value.As<Slice>()) {
    std::vector<std::string> parts = FormatEach(slice->parts, names);
    if (parts.back().empty()) parts.pop_back();
    return Join(parts, ":");
  }
  if (const auto* list = value.As<List>()) {
    return "[" + Join(FormatEach(*list, names), ", ") + "]";
  }
  return "";
}

std::string FormatDims(const Dims& dims) {
  return FormatValue(ToList(dims), {});
}

std::string FormatData(const std::vector<double>& data) {
  List list;
  for (const double value : data) {
    const bool whole = std::abs(value) <= 0x1p53 && value == std::trunc(value);
    list.push_back(whole ? Value(static_cast<int64_t>(value)) : Value(value));
  }
  return FormatValue(list, {});
}

std::string FormatSource(const Source& source, const VarNameList& names) {
  std::string line =
      fmt::format("{} {} {} {}", kRoleName(source.role), names[source.var.id],
                  kDTypeName(source.dtype), FormatDims(source.sizes));
  if (!source.strides.empty()) line += " strides=" + FormatDims(source.strides);
  if (source.offset != 0) line += fmt::format(" offset={}", source.offset);
  if (!source.next_strides.empty())
    line += " next_strides=" + FormatDims(source.next_strides);
  for (const auto& [dim, second_size, named] : source.dynamic) {
    Dims numbers = {dim, second_size};
    if (named)
      numbers.insert(numbers.end(), {named->id, named->min, named->max});
    if (named && (named->scale != 1 || named->shift != 0))
      numbers.insert(numbers.end(), {named->scale, named->shift});
    line += " dynamic=" + FormatDims(numbers);
  }
  line += source.base ? " base=" + names[source.base->id]
                      : " data=" + FormatData(source.data);
  if (!source.next.empty()) line += " next=" + FormatData(source.next);
  if (source.grad) line += " @grad";
  if (source.host) line += " @host";
  if (source.subclass) line += " @subclass";
  if (source.nested) line += " @nested";
  if (source.same) line += " @same";
  if (source.apart) line += " @apart";
  if (source.number) line += " @number";
  if (source.passing != Passing::kPositional)
    line += fmt::format(" @{}", kPassingName(source.passing));
  return line;
}

std::string FormatStatement(const Statement& statement,
                            const VarNameList& names) {
  const Op& op = *statement.op;
  std::vector<std::string> args;
  for (size_t i = 0; i < op.params.size(); ++i) {
    if (statement.args[i].Is<Absent>()) continue;
    const Param& param = op.params[i];
    const bool by_name =
        param.optional || param.keyword_only || args.size() < i;
    args.push_back((by_name ? param.name + "=" : "") +
                   FormatValue(statement.args[i], names));
  }
  std::string line =
      statement.result ? names[statement.result->id] + " = " : "";
  line += op.name + "(" + Join(args, ", ") + ")";
  if (op.Has(kPicks)) line += fmt::format("[{}]", statement.pick);
  if (statement.spelling != CanonicalSpelling(statement)) {
    line += " @" + op.spellings[statement.spelling].name;
  }
  if (statement.keywords) line += " @keywords";
  if (statement.no_grad) line += " @no_grad";
  if (statement.submodule) line += " @submodule";
  return line;
}

}  // namespace

std::string FormatReal(double value) {
  if (std::isnan(value)) return "nan";
  std::string text = fmt::format("{}", value);
  if (text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

std::string FormatComplex(Complex number) {
  return fmt::format("complex({}, {})", FormatReal(number.real),
                     FormatReal(number.imaginary));
}

std::string FormatProgram(const Program& program) {
  const VarNameList names = VarNames(program);
  std::string text = fmt::format("xf {}\n", kProgramFormat);
  if (program.flavor != Flavor::kPassthrough) {
    text += fmt::format("subclass {}\n", kFlavorName(program.flavor));
  }
  if (program.calls != 2) text += fmt::format("calls {}\n", program.calls);
  for (const Source& source : program.sources) {
    text += FormatSource(source, names) + "\n";
  }
  size_t depth = 0;
  for (const Statement& statement : program.statements) {
    if (statement.op->Has(kCloses) && depth > 0) --depth;
    text.append(2 * depth, ' ').append(FormatStatement(statement, names)) +=
        '\n';
    if (statement.op->Has(kOpens)) ++depth;
  }
  const List outputs(program.outputs.begin(), program.outputs.end());
  text += "return " + Join(FormatEach(outputs, names), ", ");
  if (program.nesting != Nesting::kTuple) {
    text += fmt::format(" @{}", kNestingName(program.nesting));
  }
  return text + (program.caller_writes ? " @caller_writes\n" : "\n");
}

}  // namespace xf
