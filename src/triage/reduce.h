// Shrinks a program while a predicate holds. It knows nothing of targets.

#ifndef EXPORTFUZZ_SRC_TRIAGE_REDUCE_H_
#define EXPORTFUZZ_SRC_TRIAGE_REDUCE_H_

#include <functional>

#include "src/eval/evaluate.h"
#include "src/program/program.h"

namespace xf {

// Sees only valid programs, and none twice.
using Predicate = std::function<bool(const Program&, const Evaluation&)>;

// A local minimum: no single removal or simplification keeps the predicate,
// which must hold for `program`.
Program Reduce(Program program, Device device, const Predicate& predicate);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_REDUCE_H_
