// Structural edits. They keep every variable defined before its use; whether
// the result still runs is for the evaluator to say.

#ifndef EXPORTFUZZ_SRC_PROGRAM_EDIT_H_
#define EXPORTFUZZ_SRC_PROGRAM_EDIT_H_

#include <functional>
#include <optional>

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

// Drops sources that nothing uses, and a subclass that nothing has.
void DropUnusedSources(Program& program);

// Moves a statement to its canonical spelling if its own no longer applies.
void RepairSpelling(Statement& statement);

// Numbers variables in the order of their definitions, as the parser does.
void Renumber(Program& program);

// Applies `change` to the sizes of each source, and to each shape that a
// statement spells out. The result may be invalid.
void ChangeShapes(Program& program, const std::function<void(Dims&)>& change);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_EDIT_H_
