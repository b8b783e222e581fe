// What a model does in eager, as a flat list of calls that can be cut down and
// printed as a module which needs only PyTorch.

#ifndef EXPORTFUZZ_SRC_MODEL_OUTLINE_H_
#define EXPORTFUZZ_SRC_MODEL_OUTLINE_H_

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace xf {

struct Outline {
  // A value that no statement gives is an input, or the state that `role` says.
  struct Value {
    // It is "input", "buffer", "parameter" or "attribute"; or "held", for a
    // buffer that the model reaches through an object which is no module.
    std::string role;
    int names = 1;                         // The module holds it under so many.
    std::array<std::string, 2> stand_ins;  // They make it for the two calls.
    std::vector<int> dynamic;              // These dimensions vary.
    bool returned = false;
  };
  struct Statement {
    std::string context;       // It is a `with` clause, or empty.
    std::string code;          // "$3$" stands for the value 3.
    std::vector<int> results;  // One that is no new tensor is -1.
  };

  std::vector<Value> values;
  std::vector<Statement> statements;
};

// Reads what the worker has recorded.
Outline ReadOutline(const std::string& json);

// Returns a module with the class M, inputs() and, if needed, inputs2().
std::string PrintModule(const Outline& outline);

// Returns the least of the outline that `fails`. If no part of it was
// seen to, it has no statements.
Outline Minimize(Outline outline,
                 const std::function<bool(const Outline&)>& fails);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_MODEL_OUTLINE_H_
