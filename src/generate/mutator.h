// Changes a valid program into another valid one.

#ifndef EXPORTFUZZ_SRC_GENERATE_MUTATOR_H_
#define EXPORTFUZZ_SRC_GENERATE_MUTATOR_H_

#include <optional>

#include "src/generate/builder.h"

namespace xf {

enum class Mutation : uint8_t {
  kInsert,
  kDelete,
  kRewire,  // From here on, every statement keeps its place if it stays valid.
  kChangeArgument,
  kChangeOp,  // To another of its family.
  kChangeSource,
  kChangeForm,  // Spelling, blocks, the outputs' container, the subclass.
};

// Later statements that the change makes invalid get new arguments, or go.
// Empty if nothing valid comes of it.
std::optional<Generated> Mutate(const Program& program, Mutation mutation,
                                const Swarm& swarm, Device device,
                                Random& random);

// With a mutation drawn by weight.
std::optional<Generated> Mutate(const Program& program, const Swarm& swarm,
                                Device device, Random& random);

// The start of `head`, then the end of `tail` working on the tensors of both.
std::optional<Generated> Splice(const Program& head, const Program& tail,
                                const Swarm& swarm, Device device,
                                Random& random);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_MUTATOR_H_
