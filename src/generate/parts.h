// What real models have beyond straight-line code on plain tensors. Each part
// is dearer to trace and is refused more often, so few swarms get one.

#ifndef EXPORTFUZZ_SRC_GENERATE_PARTS_H_
#define EXPORTFUZZ_SRC_GENERATE_PARTS_H_

#include <span>
#include <string_view>
#include <vector>

#include "src/generate/swarm.h"

namespace xf {

struct Part {
  Feature feature;
  std::string_view name;
  double weight = 1;
  bool native = false;  // LibTorch alone can run it.
  // These are drawn more often: its own ops, and others that bring it out.
  std::vector<const Op*> ops = {};
  std::vector<Feature> companions = {};  // It usually comes with these.
  std::vector<DType> dtypes = {};
  int length = weights::kLongest;
  double share_of_ops = weights::kPartOps;
};

std::span<const Part> AllParts();
const Part& PartFor(Feature feature);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_GENERATE_PARTS_H_
