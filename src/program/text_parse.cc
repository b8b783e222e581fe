#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/program/scanner.h"
#include "src/program/source_rules.h"
#include "src/program/spelling.h"
#include "src/program/text.h"

namespace xf {
namespace {

[[noreturn]] void Unknown(std::string_view what, std::string_view name,
                          const std::vector<std::string>& known) {
  throw SyntaxError(
      fmt::format("unknown {} '{}'{}", what, name, Suggestion(name, known)));
}

template <typename Enum, size_t N>
Enum ReadEnum(Scanner& line, const Names<Enum, N>& names,
              std::string_view what) {
  const std::string name = line.ReadName();
  const std::optional<Enum> value = names.Find(name);
  if (!value) Unknown(what, name, names.All());
  return *value;
}

List ReadList(Scanner& line) {
  Value value = line.ReadValue();
  if (!value.Is<List>()) throw SyntaxError("expected a list in [brackets]");
  return std::move(*value.As<List>());
}

Dims ReadDims(Scanner& line) {
  Dims dims;
  for (const Value& item : ReadList(line)) {
    if (!item.Is<int64_t>()) throw SyntaxError("expected whole numbers");
    dims.push_back(*item.As<int64_t>());
  }
  return dims;
}

std::vector<double> ReadData(Scanner& line) {
  std::vector<double> data;
  for (const Value& item : ReadList(line)) {
    if (!item.IsNumber()) throw SyntaxError("expected a flat list of numbers");
    constexpr int64_t kExact = int64_t{1} << 53;
    if (const auto* n = item.As<int64_t>();
        n != nullptr && (*n > kExact || *n < -kExact)) {
      throw SyntaxError("whole numbers in data must be within 2^53");
    }
    data.push_back(item.Number());
  }
  return data;
}

void ReadSourceFlag(Scanner& line, Source& source) {
  const std::map<std::string, bool*> flags = {
      {"host", &source.host},     {"subclass", &source.subclass},
      {"nested", &source.nested}, {"same", &source.same},
      {"apart", &source.apart},   {"number", &source.number},
      {"grad", &source.grad}};
  const std::string flag = line.ReadName();
  if (flags.contains(flag)) {
    *flags.at(flag) = true;
  } else if (const auto passing = kPassingName.Find(flag)) {
    source.passing = *passing;
  } else {
    std::vector<std::string> known = kPassingName.All();
    for (const auto& [name, field] : flags) known.push_back(name);
    Unknown("flag", flag, known);
  }
}

void ReadDynamic(Scanner& line, Source& source) {
  const Dims n = ReadDims(line);
  if ((n.size() != 2 && n.size() != 5 && n.size() != 7) || n[0] < 0 ||
      n[0] >= int64_t{kMaxRank}) {
    throw SyntaxError(
        "expected dynamic=[DIMENSION, SECOND_SIZE], with NAME, MIN, MAX and "
        "then SCALE, SHIFT for a named one");
  }
  Dynamic dynamic{static_cast<int>(n[0]), n[1]};
  if (n.size() == 5) dynamic.named = {n[2], n[3], n[4]};
  if (n.size() == 7) dynamic.named = {n[2], n[3], n[4], n[5], n[6]};
  std::erase_if(source.dynamic, [&](const Dynamic& earlier) {
    return earlier.dim == dynamic.dim;
  });
  source.dynamic.push_back(dynamic);
}

void ReadSourceOption(Scanner& line, Source& source) {
  if (line.Accept("@")) return ReadSourceFlag(line, source);
  const std::string key = line.ReadName();
  line.Expect("=");
  if (key == "strides") {
    source.strides = ReadDims(line);
  } else if (key == "offset") {
    source.offset = line.ReadInteger();
  } else if (key == "base") {
    source.base = line.ReadVar();
  } else if (key == "data") {
    source.data = ReadData(line);
  } else if (key == "next") {
    source.next = ReadData(line);
  } else if (key == "dynamic") {
    ReadDynamic(line, source);
  } else if (key == "next_strides") {
    source.next_strides = ReadDims(line);
  } else {
    Unknown("option", key,
            {"strides", "offset", "base", "data", "next", "dynamic",
             "next_strides"});
  }
}

void ReadArguments(Scanner& line, Statement& statement) {
  const Op& op = *statement.op;
  statement.args.resize(op.params.size());
  line.Expect("(");
  for (size_t position = 0; !line.Accept(")"); ++position) {
    if (const auto key = line.AcceptKey()) {
      const int found = op.FindParam(*key);
      if (found < 0) {
        std::vector<std::string> known;
        for (const Param& param : op.params) known.push_back(param.name);
        Unknown("argument", *key, known);
      }
      position = found;
    }
    if (position >= op.params.size() ||
        !statement.args[position].Is<Absent>()) {
      throw SyntaxError("too many arguments for " + op.name);
    }
    statement.args[position] = line.ReadValue();
    if (!line.Accept(",")) {
      line.Expect(")");
      break;
    }
  }
  for (size_t i = 0; i < op.params.size(); ++i) {
    if (!op.params[i].optional && statement.args[i].Is<Absent>()) {
      throw SyntaxError(op.name + " needs '" + op.params[i].name + "'");
    }
  }
}

void ReadStatementFlag(Scanner& line, Statement& statement) {
  const std::string flag = line.ReadName();
  const std::vector<Spelling>& spellings = statement.op->spellings;
  const auto spelling = std::ranges::find(spellings, flag, &Spelling::name);
  if (spelling != spellings.end()) {
    statement.spelling = spelling - spellings.begin();
  } else if (flag == "keywords") {
    statement.keywords = true;
  } else if (flag == "no_grad") {
    statement.no_grad = true;
  } else if (flag == "submodule") {
    statement.submodule = true;
  } else {
    std::vector<std::string> known = {"keywords", "no_grad", "submodule"};
    for (const Spelling& other : spellings) known.push_back(other.name);
    Unknown("flag", flag, known);
  }
}

class Parser {
 public:
  void ReadLine(std::string_view text, int number) {
    Scanner line(text, [this](std::string_view name) -> std::optional<Var> {
      const auto found = vars_.find(name);
      if (found != vars_.end()) return found->second;
      if (kDTypeName.Find(name) || kWordName.Find(name)) return std::nullopt;
      std::vector<std::string> names;
      for (const auto& [known, var] : vars_) {
        // The latest are the likeliest, and a suggestion has to come at once.
        if (var.id + 1000 >= std::ssize(vars_)) names.push_back(known);
      }
      Undefined(name, std::move(names));
    });
    if (line.AtEnd()) return;
    if (!started_) {
      ReadHeader(line);
    } else if (!program().outputs.empty()) {
      throw SyntaxError("nothing may follow 'return'");
    } else {
      ReadBody(line, number);
    }
    line.ExpectEnd();
  }

  ParsedProgram Finish() && {
    if (!started_) throw SyntaxError("the file holds no program");
    if (program().outputs.empty()) throw SyntaxError("'return' is missing");
    return std::move(parsed_);
  }

 private:
  Program& program() { return parsed_.program; }

  void ReadHeader(Scanner& line) {
    if (!line.Accept("xf")) throw SyntaxError("a program starts with 'xf 1'");
    if (const int64_t format = line.ReadInteger(); format != kProgramFormat) {
      throw SyntaxError(
          fmt::format("this is format {}, and this release reads format {}",
                      format, kProgramFormat));
    }
    started_ = true;
  }

  void ReadBody(Scanner& line, int number) {
    const std::optional<std::string> result = line.AcceptKey();
    const std::string word = line.ReadName(/*dotted=*/true);
    const std::optional<Role> role = kRoleName.Find(word);
    if (!result && role) {
      ReadSource(line, *role);
    } else if (!result && word == "subclass") {
      program().flavor = ReadEnum(line, kFlavorName, "subclass");
    } else if (!result && word == "calls") {
      const int64_t calls = line.ReadInteger();
      if (calls < 2 || calls > kMaxCalls)
        throw SyntaxError(
            fmt::format("a program has 2 to {} calls", kMaxCalls));
      program().calls = static_cast<int>(calls);
    } else if (!result && word == "return") {
      ReadReturn(line);
      parsed_.lines.push_back(number);
    } else {
      ReadStatement(line, word, result);
      parsed_.lines.push_back(number);
    }
  }

  Var Define(const std::string& name) {
    const Var var{static_cast<int>(vars_.size())};
    if (IsReserved(name) || !vars_.emplace(name, var).second) {
      throw SyntaxError("the name '" + name + "' is taken");
    }
    return var;
  }

  void ReadSource(Scanner& line, Role role) {
    constexpr size_t kMaxSources = 2'000;
    constexpr int64_t kMaxSourceElements = 2 * kMaxElements;
    if (!program().statements.empty()) {
      throw SyntaxError("declare inputs and state before the first statement");
    }
    if (program().sources.size() == kMaxSources) {
      throw SyntaxError(
          fmt::format("the limit is {} inputs and state tensors", kMaxSources));
    }
    const std::string name = line.ReadName();
    Source source{.role = role, .dtype = ReadEnum(line, kDTypeName, "dtype")};
    source.sizes = ReadDims(line);
    while (!line.AtEnd()) ReadSourceOption(line, source);
    if (const auto problem = SourceProblem(program(), source)) {
      throw SyntaxError(name + ": " + *problem);
    }
    source.var = Define(name);
    source_elements_ += std::max({Count(source.sizes), Count(source.SizesIn(1)),
                                  program().StorageSize(source, 0)});
    if (source_elements_ > kMaxSourceElements) {
      throw SyntaxError(
          fmt::format("the limit is {} elements in all inputs and state",
                      kMaxSourceElements));
    }
    program().sources.push_back(std::move(source));
  }

  void ReadStatement(Scanner& line, const std::string& name,
                     const std::optional<std::string>& result) {
    if (program().statements.size() == kMaxStatements) {
      throw SyntaxError(
          fmt::format("the limit is {} statements", kMaxStatements));
    }
    Statement statement{.op = FindOp(name)};
    if (statement.op == nullptr) {
      std::vector<std::string> known = kRoleName.All();
      known.emplace_back("return");
      for (const Op& op : AllOps()) known.push_back(op.name);
      Unknown("op", name, known);
    }
    ReadArguments(line, statement);
    if (statement.op->Has(kCloses) && depth_ > 0) --depth_;
    if (statement.op->Has(kOpens) && ++depth_ > kMaxDepth)
      throw SyntaxError(
          fmt::format("the limit is {} nested blocks", kMaxDepth));
    if (statement.op->Has(kPicks)) {
      line.Expect("[");
      statement.pick = static_cast<int>(
          std::clamp(line.ReadInteger(), -kMaxElements, kMaxElements));
      line.Expect("]");
    }
    if (result) statement.result = Define(*result);
    statement.spelling = CanonicalSpelling(statement);
    while (line.Accept("@")) ReadStatementFlag(line, statement);
    if (!CanSpell(statement, statement.spelling)) {
      throw SyntaxError("the spelling '" +
                        statement.op->spellings[statement.spelling].name +
                        "' cannot express this statement");
    }
    program().statements.push_back(std::move(statement));
  }

  void ReadReturn(Scanner& line) {
    constexpr size_t kMaxOutputs = 10'000;
    do {
      if (program().outputs.size() == kMaxOutputs)
        throw SyntaxError(fmt::format("the limit is {} outputs", kMaxOutputs));
      program().outputs.push_back(line.ReadVar());
    } while (line.Accept(","));
    while (line.Accept("@")) {
      if (line.Accept("caller_writes")) {
        program().caller_writes = true;
      } else {
        program().nesting = ReadEnum(line, kNestingName, "container");
      }
    }
  }

  ParsedProgram parsed_;
  std::map<std::string, Var, std::less<>> vars_;
  bool started_ = false;
  int depth_ = 0;
  int64_t source_elements_ = 0;
};

}  // namespace

ParsedProgram ParseProgram(std::string_view text, std::string_view file) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  // So that an error at the end names the last line that has anything on it.
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  Parser parser;
  int number = 1;
  try {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
      throw SyntaxError("the file is UTF-16; save it as UTF-8");
    }
    for (;; ++number) {
      const size_t end = std::min(text.find_first_of("\r\n"), text.size());
      const std::string_view line = text.substr(0, end);
      // Text that was copied from a web page has no-break spaces.
      parser.ReadLine(
          ReplaceAll(line.substr(0, line.find('#')), "\xC2\xA0", " "), number);
      text.remove_prefix(end);
      if (text.empty()) return std::move(parser).Finish();
      text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    }
  } catch (const SyntaxError& error) {
    throw InputError(fmt::format("{}:{}: {}", file, number, error.what()));
  }
}

}  // namespace xf
