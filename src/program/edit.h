// Structural edits. They keep every variable defined before its use; whether
// the result still runs is for the evaluator to say.

#ifndef EXPORTFUZZ_SRC_PROGRAM_EDIT_H_
#define EXPORTFUZZ_SRC_PROGRAM_EDIT_H_

#include <optional>
#include <span>

#include "src/program/program.h"

namespace xf {

// The first tensor that the statement is passed, if any.
std::optional<Var> Subject(const Statement& statement);

// Makes every use of `from`, outputs included, use `to`.
void Rewire(Program& program, Var from, Var to);

// Removes a statement, and everything that needs its result.
void RemoveWithDependents(Program& program, size_t index);

// Removes a statement, and lets the users of its result use its subject. If it
// has none, they are removed too. For a marker, its block's body stays.
void Bypass(Program& program, size_t index);
void Bypass(Program& program, std::span<const size_t> indices);

// Drops sources that nothing uses, and a subclass that nothing has.
void DropUnusedSources(Program& program);

// Moves a statement to its canonical spelling if its own no longer applies.
void RepairSpelling(Statement& statement);

// Numbers variables in the order of their definitions, as the parser does.
void Renumber(Program& program);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_EDIT_H_
