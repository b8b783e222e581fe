// Makes batches of a source's programs: for the pipeline whose turn it is, and
// clear of what that refuses and of the faults that are reported already.

#ifndef EXPORTFUZZ_SRC_SEARCH_SEARCH_H_
#define EXPORTFUZZ_SRC_SEARCH_SEARCH_H_

#include <map>
#include <utility>

#include "src/search/fair_share.h"
#include "src/search/options.h"
#include "src/search/random_source.h"
#include "src/triage/known.h"

namespace xf {

class Search {
 public:
  Search(const CampaignOptions& options, const Pipelines& pipelines,
         const KnownFaults& faults, Random& random);

  // It has up to `most` programs, and none if the source had none at hand.
  Batch Draw(ProgramSource& source, const Pipelines& leaders, size_t most);
  // Call with what came of the latest batch.
  void Hear(const Execution& execution);
  // The pipelines of the latest batch pay for it, each for its own stages.
  void Charge(Seconds cost);

  SupportByPipeline& support() { return support_; }

 private:
  // What kind of batch it is.
  enum class Mode : uint8_t { kUsual, kPastTriggers, kRealRoute };
  // What one program is let past.
  struct Leave {
    bool triggers = false;
    bool known = false;  // It is let past those of known faults.
    double refusals = 0;
  };

  bool Admits(const Pipeline& pipeline, const Candidate& program,
              Leave leave) const;
  double Risk(const Pipeline& pipeline, const Candidate& program) const;
  Pipelines RouteOf(const ProgramSource& source, const Pipeline& leader,
                    const std::vector<Candidate>& programs);

  const CampaignOptions& options_;
  const KnownFaults& faults_;
  Random& random_;
  SupportByPipeline support_;
  std::map<const ProgramSource*, FairShare<const Pipeline*>> shares_;
  FairShare<Mode> modes_;
  Mode mode_ = Mode::kUsual;
  const ProgramSource* latest_ = nullptr;
  std::map<std::pair<const ProgramSource*, const Pipeline*>, Packer> packers_;
  std::map<const Pipeline*, double> payers_;  // They have their declared costs.
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_SEARCH_H_
