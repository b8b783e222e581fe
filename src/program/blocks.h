// Blocks are marked in the flat list of statements, so that an edit can treat
// the statements inside them like any others.

#ifndef EXPORTFUZZ_SRC_PROGRAM_BLOCKS_H_
#define EXPORTFUZZ_SRC_PROGRAM_BLOCKS_H_

#include <optional>
#include <span>
#include <vector>

#include "src/program/program.h"

namespace xf {

// The positions of a block's markers.
struct BlockSpan {
  size_t open = 0;
  size_t middle = 0;  // That of `else`, or else the same as `close`.
  size_t close = 0;
};

// Returns the block that the marker belongs to; empty if that is not whole.
std::optional<BlockSpan> BlockOf(std::span<const Statement> statements,
                                 size_t marker);

// For each statement, the ops that opened the blocks around it, outermost
// first. A block is not around its own opener, `else` or `end`.
std::vector<std::vector<const Op*>> EnclosingBlocks(
    std::span<const Statement> statements);

// Whether the block's body is a function that PyTorch traces by itself.
bool OpensFunction(const Op& op);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_PROGRAM_BLOCKS_H_
