// How the inputs are arranged as arguments of `forward`.

#ifndef EXPORTFUZZ_SRC_PROGRAM_SIGNATURE_H_
#define EXPORTFUZZ_SRC_PROGRAM_SIGNATURE_H_

#include <array>
#include <string>
#include <vector>

#include "src/program/program.h"

namespace xf {

// The order is: plain inputs, the dict `batch`, the list `items`, keywords.
class Signature {
 public:
  explicit Signature(const Program& program);

  const std::vector<const Source*>& Inputs(Passing passing) const {
    return inputs_[static_cast<size_t>(passing)];
  }
  // A container is passed if it holds an input, or `forward` adds to it.
  bool Has(Passing passing) const;
  // The position of a container among the arguments.
  size_t Position(Passing passing) const;
  // Returns "[2]" or "['x1']" for an input in a container.
  std::string Key(const Source& input, const std::string& name) const;

 private:
  const Program& program_;
  std::array<std::vector<const Source*>, kPassingName.size()> inputs_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_SIGNATURE_H_
