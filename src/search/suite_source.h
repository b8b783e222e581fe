// The cases of the sweep, in order.

#ifndef EXPORTFUZZ_SRC_SEARCH_SUITE_SOURCE_H_
#define EXPORTFUZZ_SRC_SEARCH_SUITE_SOURCE_H_

#include <map>
#include <vector>

#include "src/generate/suite.h"
#include "src/search/options.h"
#include "src/search/source.h"

namespace xf {

class SuiteSource : public ProgramSource {
 public:
  // A shard has every so-manyth case. A job has whole rows of those, so that
  // what it learns of an op is of use to it.
  SuiteSource(Suite& suite, const Pipelines& pipelines, Shard shard = {},
              Shard job = {}, bool ignores_triggers = false);

  Pipelines Leaders() override;
  std::optional<Candidate> Next(const Pipeline& pipeline,
                                const Filter& admits) override;
  bool Wants(const Pipeline& pipeline, const Candidate& program) const override;
  void Hear(const Execution& execution) override;
  bool IgnoresTriggers() const override { return ignores_triggers_; }

  // It has a bit for each case, which is set once that has had a verdict.
  std::vector<bool>& done(const Pipeline& pipeline) {
    return places_.at(&pipeline).done;
  }

 private:
  struct Place {
    size_t next = 0;
    std::vector<bool> done;

    bool IsDone(size_t number) const {
      return number < done.size() && done[number];
    }
  };

  Suite& suite_;
  Shard shard_;
  Shard job_;
  bool ignores_triggers_;
  std::map<const Pipeline*, Place> places_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_SUITE_SOURCE_H_
