// Reads the words and values of one line of the text form.

#ifndef EXPORTFUZZ_SRC_PROGRAM_SCANNER_H_
#define EXPORTFUZZ_SRC_PROGRAM_SCANNER_H_

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "src/program/value.h"

namespace xf {

// What is wrong with a line. The parser adds the file and the line number.
class SyntaxError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Scanner {
 public:
  using Lookup = std::function<std::optional<Var>(std::string_view)>;

  // `lookup` resolves variable names. It may be empty, or throw.
  Scanner(std::string_view line, Lookup lookup)
      : rest_(line), lookup_(std::move(lookup)) {}

  bool AtEnd();
  void ExpectEnd();
  // Consumes `symbol` if it comes next.
  bool Accept(std::string_view symbol);
  void Expect(std::string_view symbol);
  // Consumes `NAME =` if that comes next.
  std::optional<std::string> AcceptKey();

  // With `dotted`, a name such as "to.dtype" is read whole.
  std::string ReadName(bool dotted = false);
  Var ReadVar();
  int64_t ReadInteger();
  Value ReadValue(int depth = 0);

 private:
  [[noreturn]] void Fail(const std::string& expected);
  std::string_view PeekName(bool dotted);
  Value ReadNumber();
  Value ReadNamed();
  Value ReadItem(int depth);

  std::string_view rest_;
  Lookup lookup_;
  int64_t items_ = 0;
};

// Whether `name` is a constant, and so cannot name a variable.
bool IsReserved(std::string_view name);

// Suggests the closest among `variables` and the constants.
[[noreturn]] void Undefined(std::string_view name,
                            std::vector<std::string> variables);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_SCANNER_H_
