#include "src/program/scanner.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "src/base/text.h"
#include "src/program/program.h"

namespace xf {
namespace {

constexpr int64_t kMaxItems = 3 << 20;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLetter(char c) {
  return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::optional<Value> Constant(std::string_view name) {
  if (name == "true" || name == "false") return Value(name == "true");
  if (name == "inf") return Value(std::numeric_limits<double>::infinity());
  if (name == "nan") return Value(std::numeric_limits<double>::quiet_NaN());
  if (const auto dtype = kDTypeName.Find(name)) return Value(*dtype);
  if (const auto word = kWordName.Find(name)) return Value(*word);
  return std::nullopt;
}

}  // namespace

bool IsReserved(std::string_view name) {
  // Stored programs may have variables that are named like the rarer constants.
  return Constant(name) && kDTypeName.Find(name) < DType::kUInt16 &&
         kWordName.Find(name) < Word::kTanh;
}

void Undefined(std::string_view name, std::vector<std::string> variables) {
  for (const std::string& word : kDTypeName.All()) variables.push_back(word);
  for (const std::string& word : kWordName.All()) variables.push_back(word);
  variables.insert(variables.end(), {"true", "false"});
  throw SyntaxError("'" + std::string(name) + "' is not defined" +
                    Suggestion(name, variables));
}

bool Scanner::AtEnd() {
  rest_ = Trim(rest_);
  return rest_.empty();
}

void Scanner::ExpectEnd() {
  if (!AtEnd()) Fail("the end of the line");
}

bool Scanner::Accept(std::string_view symbol) {
  if (AtEnd() || !rest_.starts_with(symbol)) return false;
  rest_.remove_prefix(symbol.size());
  return true;
}

void Scanner::Expect(std::string_view symbol) {
  if (!Accept(symbol)) Fail("'" + std::string(symbol) + "'");
}

void Scanner::Fail(const std::string& expected) {
  throw SyntaxError("expected " + expected + " but found " +
                    (AtEnd() ? "nothing" : "'" + OneLine(rest_, 20) + "'"));
}

std::string_view Scanner::PeekName(bool dotted) {
  if (AtEnd() || !IsLetter(rest_[0])) return {};
  const auto end = std::ranges::find_if_not(rest_, [&](char c) {
    return IsLetter(c) || IsDigit(c) || (dotted && c == '.');
  });
  return {rest_.begin(), end};
}

std::optional<std::string> Scanner::AcceptKey() {
  const std::string_view name = PeekName(false);
  if (name.empty() || !Trim(rest_.substr(name.size())).starts_with('=')) {
    return std::nullopt;
  }
  rest_.remove_prefix(name.size());
  Expect("=");
  return std::string(name);
}

std::string Scanner::ReadName(bool dotted) {
  const std::string_view name = PeekName(dotted);
  if (name.empty()) Fail("a name");
  if (name.size() > 200) throw SyntaxError("a name is over 200 letters long");
  rest_.remove_prefix(name.size());
  return std::string(name);
}

Var Scanner::ReadVar() {
  const std::string name = ReadName();
  const std::optional<Var> var = lookup_ ? lookup_(name) : std::nullopt;
  if (!var) Undefined(name, {});
  return *var;
}

int64_t Scanner::ReadInteger() {
  const Value value = ReadNumber();
  if (!value.Is<int64_t>()) throw SyntaxError("expected a whole number");
  return *value.As<int64_t>();
}

Value Scanner::ReadNumber() {
  if (AtEnd() || (rest_[0] != '-' && !IsDigit(rest_[0]))) Fail("a number");
  const char* const first = rest_.data();
  const char* const last = first + rest_.size();
  double real = 0;
  int64_t whole = 0;
  const auto as_real = std::from_chars(first, last, real);
  const auto as_whole = std::from_chars(first, last, whole);
  const bool is_whole = as_whole.ptr == as_real.ptr;
  if ((is_whole ? as_whole : as_real).ec != std::errc()) {
    Fail("a number that fits 64 bits");
  }
  rest_.remove_prefix(as_real.ptr - first);
  return is_whole ? Value(whole) : Value(real);
}

Value Scanner::ReadNamed() {
  const std::string_view word = PeekName(false);
  if (auto constant = Constant(word);
      constant && (IsReserved(word) || !lookup_ || !lookup_(word))) {
    ReadName();
    return *std::move(constant);
  }
  const Var var = ReadVar();
  if (!Accept(".")) return var;
  const std::string name = ReadName();
  const auto what = kPropertyName.Find(name);
  if (!what) {
    throw SyntaxError("a tensor has no property '" + name + "'" +
                      Suggestion(name, kPropertyName.All()));
  }
  Property property{var, *what};
  if (what == Property::What::kSize) {
    Expect("(");
    const int64_t dim = ReadInteger();
    if (dim < 0 || dim >= int64_t{kMaxRank})
      throw SyntaxError("no such dimension");
    property.dim = static_cast<int>(dim);
    Expect(")");
  }
  return property;
}

// An item of a list: a value, or a slice.
Value Scanner::ReadItem(int depth) {
  const auto part = [&] {
    const bool missing = AtEnd() || Contains(":,]", rest_.substr(0, 1));
    return missing ? Value() : ReadValue(depth);
  };
  List parts = {part()};
  while (parts.size() < 3 && Accept(":")) parts.push_back(part());
  if (parts.size() == 1) {
    if (parts[0].Is<Absent>()) Fail("a value");
    return std::move(parts[0]);
  }
  parts.resize(3);
  return Slice{std::move(parts)};
}

Value Scanner::ReadValue(int depth) {
  if (Accept("...")) return Word::kEllipsis;
  if (Accept("complex(")) {
    Complex number{.real = ReadNumber().Number()};
    Expect(",");
    number.imaginary = ReadNumber().Number();
    Expect(")");
    return number;
  }
  if (!PeekName(false).empty()) return ReadNamed();
  if (!Accept("[")) return ReadNumber();
  if (depth > int{kMaxRank}) throw SyntaxError("lists are nested too deeply");
  List list;
  while (!Accept("]")) {
    if (++items_ > kMaxItems)
      throw SyntaxError("the limit is " + std::to_string(kMaxItems) +
                        " list items in a line");
    list.push_back(ReadItem(depth + 1));
    if (!Accept(",")) {
      Expect("]");
      break;
    }
  }
  return list;
}

}  // namespace xf
