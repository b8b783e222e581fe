// The reducer's repertoire: edits that each move one thing toward its
// canonical form.

#ifndef EXPORTFUZZ_SRC_TRIAGE_SIMPLIFY_H_
#define EXPORTFUZZ_SRC_TRIAGE_SIMPLIFY_H_

#include <functional>
#include <vector>

#include "src/program/program.h"

namespace xf {

// Keeps the number and order of statements and sources, so that several can be
// applied together. The result may be invalid.
using Edit = std::function<void(Program&)>;

// Whether an edited program would still parse, once printed.
bool HasSoundForm(const Program& program);

// How it is written: spellings, blocks, roles, layouts, optional arguments.
std::vector<Edit> FormEdits(const Program& program, Device device);

// What it computes on: ranks, sizes, dtypes, numbers and data.
std::vector<Edit> ValueEdits(const Program& program, Device device);

// Which ops it uses: the plainest write, view or creation in place of another.
std::vector<Edit> OpEdits(const Program& program, Device device);

// Replaces a statement by a new input that holds the values of its result.
// False if that cannot be done.
bool CutAt(Program& program, size_t statement, Device device);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_SIMPLIFY_H_
