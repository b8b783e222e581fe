// Random programs, each from a swarm that leans toward what its pipeline takes
// and has tried least.

#ifndef EXPORTFUZZ_SRC_SEARCH_RANDOM_SOURCE_H_
#define EXPORTFUZZ_SRC_SEARCH_RANDOM_SOURCE_H_

#include <map>
#include <vector>

#include "src/base/random.h"
#include "src/generate/parts.h"
#include "src/search/source.h"
#include "src/search/support.h"

namespace xf {

using SupportByPipeline = std::map<const Pipeline*, Support>;

class RandomSource : public ProgramSource {
 public:
  // Some of its programs are mutants of the `seeds`. With a `part`, all swarms
  // have that, and it leaves out the pipelines on which that could show
  // nothing.
  RandomSource(const SupportByPipeline& support, Pipelines pipelines,
               std::vector<Program> seeds, Device device, Random& random,
               const Part* part = nullptr)
      : support_(support),
        pipelines_(std::move(pipelines)),
        seeds_(std::move(seeds)),
        device_(device),
        random_(random),
        part_(part) {}

  Pipelines Leaders() override;
  std::optional<Candidate> Next(const Pipeline& pipeline,
                                const Filter& admits) override;
  bool Wants(const Pipeline& pipeline,
             const Candidate& /*program*/) const override {
    return Suits(pipeline);
  }

 private:
  bool Suits(const Pipeline& pipeline) const;
  bool IsAbout(Feature feature) const {
    return part_ != nullptr && part_->feature == feature;
  }

  const SupportByPipeline& support_;
  Pipelines pipelines_;
  std::vector<Program> seeds_;
  Device device_;
  Random& random_;
  const Part* part_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_RANDOM_SOURCE_H_
