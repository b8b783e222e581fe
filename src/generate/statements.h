// Draws statements from the op table.

#ifndef EXPORTFUZZ_SRC_GENERATE_STATEMENTS_H_
#define EXPORTFUZZ_SRC_GENERATE_STATEMENTS_H_

#include "src/generate/builder.h"

namespace xf {

// Draws one argument, which may add sources and literals to the program.
// False if there is nothing to draw.
bool DrawArgument(Builder& builder, Statement& statement, size_t param);

// Draws the arguments that are Absent, leaving out most optional ones.
bool DrawMissingArguments(Builder& builder, Statement& statement);

// Draws how the statement is written in Python.
void DrawSpelling(Builder& builder, Statement& statement);

// One attempt to add a valid statement of `op`; changes nothing if it fails.
// An opener comes with its whole block. `subject` is the first argument.
bool AppendRandom(Builder& builder, const Op& op, Value subject = {});

// Adds statements from the swarm until there are `length`, or draws run out.
void Grow(Builder& builder, size_t length);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_STATEMENTS_H_
