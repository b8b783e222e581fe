// A pattern of statements that sets a fault off.

#ifndef EXPORTFUZZ_SRC_FEATURE_TRIGGER_H_
#define EXPORTFUZZ_SRC_FEATURE_TRIGGER_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/feature/describe.h"
#include "src/oracle/pipeline.h"

namespace xf {

// What one statement, or the program as a whole, must be like.
struct Clause {
  // Any of these fits; if it is empty, any op does.
  std::vector<std::string> ops;
  FactSet facts;              // Held in every variant that kept the fault.
  FactSet needed;             // Of those, the ones whose loss cured it.
  std::vector<size_t> links;  // Earlier clauses that touch a storage of its.
};

struct Trigger {
  Clause program;
  std::vector<Clause> statements;  // They match in order, with gaps or not.
  Pipelines pipelines;  // Where it applies; if empty, wherever its fault does.
};

enum class Strictness : uint8_t {
  kAllFacts,  // For steering, which must hide as little as it can.
  // For asking whether a minimal program has the same cause. An op stands for
  // all its overloads, which share their code.
  kNeededFacts,
};

// The statement that fits each clause, if all of them fit.
std::optional<std::vector<size_t>> Match(
    const Trigger& trigger, const Facts& facts,
    Strictness strictness = Strictness::kAllFacts);

// The trigger of a reduction's result, which is the last of `failing`. Those
// are the forms that it went through once it had lost its last statement. The
// reducer has tried to take away all that is special, so what each of them has
// is needed.
Trigger TriggerOf(std::span<const Facts> failing);

// Whether `wide` matches all that `narrow` does. Both must name their
// pipelines.
bool Covers(const Trigger& wide, const Trigger& narrow);

// Widens `trigger` to what it has in common with another of the same cause.
// False, with no change, unless each meets what the other needs, on the same
// pipelines.
bool Unite(Trigger& trigger, const Trigger& other);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_FEATURE_TRIGGER_H_
