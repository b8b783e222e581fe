// A source gives programs for a pipeline, and hears what came of them.

#ifndef EXPORTFUZZ_SRC_SEARCH_SOURCE_H_
#define EXPORTFUZZ_SRC_SEARCH_SOURCE_H_

#include <functional>
#include <optional>

#include "src/search/executor.h"

namespace xf {

class ProgramSource {
 public:
  // It says whether a program is clear of refusals and of reported faults.
  using Filter = std::function<bool(const Candidate&)>;

  virtual ~ProgramSource() = default;

  // Returns the pipelines that it has programs for now.
  virtual Pipelines Leaders() = 0;
  // Returns nothing if it has no program at hand that the filter admits.
  virtual std::optional<Candidate> Next(const Pipeline& pipeline,
                                        const Filter& admits) = 0;
  // Whether a program that was made for another is of use on this pipeline.
  virtual bool Wants(const Pipeline& /*pipeline*/,
                     const Candidate& /*program*/) const {
    return true;
  }
  // It hears of every batch, whichever source made that.
  virtual void Hear(const Execution& /*execution*/) {}
  // Whether a new fault inside a known trigger is worth each try.
  virtual bool IgnoresTriggers() const { return false; }
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_SOURCE_H_
