// Programs written out in tests.

#ifndef EXPORTFUZZ_TESTS_TRIAGE_PROGRAMS_H_
#define EXPORTFUZZ_TESTS_TRIAGE_PROGRAMS_H_

#include <stdexcept>
#include <string>

#include "src/feature/describe.h"
#include "src/program/text.h"

namespace xf {

// `body` follows two float32 inputs of shape [2, 3], x and y.
inline Program WithTwoInputs(const std::string& body) {
  return ParseProgram(
             "xf 1\n"
             "input x float32 [2, 3] data=[1, 2, 3, 4, 5, 6]\n"
             "input y float32 [2, 3] data=[7, 5, 3]\n" +
                 body,
             "test.xf")
      .program;
}

inline Facts FactsOf(const Program& program) {
  const Evaluation evaluation = Evaluate(program, Device::kCpu);
  if (!evaluation.valid()) throw std::logic_error(evaluation.rejection->reason);
  return Describe(program, evaluation);
}

}  // namespace xf

#endif  // EXPORTFUZZ_TESTS_TRIAGE_PROGRAMS_H_
