#include "src/program/blocks.h"

#include <vector>

namespace xf {

std::optional<BlockSpan> BlockOf(std::span<const Statement> statements,
                                 size_t marker) {
  std::vector<BlockSpan> open;
  std::optional<size_t> depth;  // How many blocks are open at the marker.
  for (size_t i = 0; i < statements.size(); ++i) {
    const Op& op = *statements[i].op;
    if (op.Has(kOpens) && !op.Has(kCloses)) open.push_back({.open = i});
    if (i == marker) depth = open.size();
    if (!op.Has(kCloses) || open.empty()) continue;
    BlockSpan& block = open.back();
    if (block.middle == 0) block.middle = i;
    if (op.Has(kOpens)) continue;
    block.close = i;
    if (depth == open.size()) return block;
    open.pop_back();
  }
  return std::nullopt;
}

std::vector<std::vector<const Op*>> EnclosingBlocks(
    std::span<const Statement> statements) {
  std::vector<std::vector<const Op*>> enclosing;
  std::vector<const Op*> open;
  for (const Statement& statement : statements) {
    const Op& op = *statement.op;
    const bool closes = op.Has(kCloses) && !open.empty();
    enclosing.emplace_back(open.begin(), open.end() - (closes ? 1 : 0));
    if (op.Has(kOpens) && !op.Has(kCloses)) open.push_back(&op);
    if (closes && !op.Has(kOpens)) open.pop_back();
  }
  return enclosing;
}

bool OpensFunction(const Op& op) {
  return op.family == Family::kControl && op.Has(kOpens) &&
         op.name != "submodule";
}

}  // namespace xf
