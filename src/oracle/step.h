// The step of a target that the worker holds responsible for a difference.

#ifndef EXPORTFUZZ_SRC_ORACLE_STEP_H_
#define EXPORTFUZZ_SRC_ORACLE_STEP_H_

#include <cstdint>
#include <string>
#include <vector>

#include "src/base/names.h"

namespace xf {

// A place in the code of a target.
struct CodeSite {
  std::string function;
  std::string file;  // It is relative to where its package is installed.
  int line = 0;
  std::string code;
};

// How a step came to be blamed. docs/findings.md explains each.
enum class Evidence : uint8_t {
  kNone,
  kPass,
  kRelaxPass,
  kHandler,
  kConverter,
  kBackEnd,
  kTracer,
  kRaised,
};
inline constexpr auto kEvidenceName =
    NamesOf<Evidence>("", "pass", "relax-pass", "handler", "converter",
                      "back-end", "tracer", "raised");

struct Step {
  Evidence evidence = Evidence::kNone;
  std::vector<CodeSite> stack;  // The step comes first, and then its callers.
  std::string mistake;  // It says what the step did, as in "removes `copy`".
  std::string path;     // This is a hash of the step's statements that ran.
  // These are the few nodes that it changed.
  std::vector<std::string> before;
  std::vector<std::string> after;

  bool told() const { return !stack.empty(); }
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_STEP_H_
