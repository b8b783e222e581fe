// The allocator behind LibTorch's CPU tensors in this process.

#ifndef EXPORTFUZZ_SRC_EVAL_MEMORY_H_
#define EXPORTFUZZ_SRC_EVAL_MEMORY_H_

#include <cstdint>

namespace xf {

// Caps each allocation, so that a program cannot exhaust memory, and keeps
// LibTorch on one thread and quiet, so that the process can fork. Idempotent.
void PrepareLibTorch();

// Fresh memory is always filled, so that runs repeat. Tests change the byte to
// show that no result depends on it.
void SetFreshMemoryByte(uint8_t byte);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_EVAL_MEMORY_H_
