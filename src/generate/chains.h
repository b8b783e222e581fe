// Constructs the cases in which conversions, creation ops, views and writes
// work on each other's results.

#ifndef EXPORTFUZZ_SRC_GENERATE_CHAINS_H_
#define EXPORTFUZZ_SRC_GENERATE_CHAINS_H_

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/generate/case.h"

namespace xf {

// One step of a chain.
struct Link {
  std::string name;
  // It gets the chain's first tensor and its latest. It returns the next one,
  // which after a write is the latest again, or nothing if it is invalid there.
  std::function<Value(Builder&, Var first, Var latest)> append;
};

// Each conversion as one that changes nothing, that casts, and that copies.
std::span<const Link> Conversions();
std::span<const Link> Creations();
std::span<const Link> Views();
// These change a shape or strides in place.
std::span<const Link> Reshapes();
// The forms of copy_ are among these. The commonest kinds come first.
std::span<const Link> Writes();

// Returns the links applied in turn to a tensor of that role, or nothing if no
// shape suits them all. The same arguments always give the same program.
std::optional<Program> Chain(std::span<const Link* const> links,
                             std::optional<Role> role, Device device);

// Returns `to` and `copy_` from one dtype to each of some others.
std::vector<Case> Casts(DType from, std::span<const DType> targets,
                        Device device);

// Returns reads and writes of state in each layout and dtype, nested and
// shared. Stages that never look at an op, such as saving, go wrong on these.
std::vector<Case> KindsOfState(Role role, Device device);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_CHAINS_H_
