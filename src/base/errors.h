// The two ways a command fails, which the command line turns into exit codes.

#ifndef EXPORTFUZZ_SRC_BASE_ERRORS_H_
#define EXPORTFUZZ_SRC_BASE_ERRORS_H_

#include <stdexcept>

namespace xf {

// The user's arguments or files are wrong. The message names the file.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A stored file is of a format that this release does not read. It is not
// damaged: a later release may have written it.
class FormatError : public InputError {
 public:
  using InputError::InputError;
};

// The harness or its environment is broken, so no result can be trusted.
class HarnessError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_BASE_ERRORS_H_
