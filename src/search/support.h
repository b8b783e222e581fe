// What one pipeline has made of each form so far. There is no list of what a
// target supports, so a campaign learns that from its refusals.

#ifndef EXPORTFUZZ_SRC_SEARCH_SUPPORT_H_
#define EXPORTFUZZ_SRC_SEARCH_SUPPORT_H_

#include <map>
#include <string>
#include <unordered_map>

#include "src/feature/form.h"
#include "src/target/baseline.h"

namespace xf {

class Support {
 public:
  explicit Support(const Pipeline& pipeline) : pipeline_(&pipeline) {}

  // Only what the baseline refuses too is a lesson.
  void Record(const Facts& facts, const Verdict& verdict,
              const BaselineResult& against = {});

  // How many refusals speak against the program, or the op; 0 if none does.
  double Refusals(const Facts& facts) const;
  double Refusals(const Op& op) const;
  // Returns the chance that the program spoils its pack.
  double Risk(const Facts& facts) const;
  // Scales an op's weight in a swarm, toward those that have been tried least.
  double Bias(const Op& op) const;

  bool HasTaken(const Op& op) const { return CountsOf({&op}).taken > 0; }
  // Maps the ops that are certain to be refused to the reason.
  std::map<std::string, std::string> RefusedOps() const;

  // Keeps the larger of each count. A missing or damaged file is only a
  // cache miss.
  void Load(const Path& file);
  void Save(const Path& file) const;

 private:
  struct Counts {
    double taken = 0;
    double refused = 0;
    double failed = 0;  // The statements of a program share a spoilt pack.
    std::string reason = {};  // It is set if a refusal was certainly of this.
  };

  const Counts& CountsOf(const Form& form) const;
  double Against(const Form& form) const;

  const Pipeline* pipeline_;
  // The empty form counts all statements.
  std::unordered_map<Form, Counts, Form::Hash> forms_;
};

// This changes with any file that the pipeline runs on either build.
uint64_t KeyOf(Builds builds, const Pipeline& pipeline);

// Jobs and later campaigns learn from each other through this file.
Path SupportFile(Builds builds, const Pipeline& pipeline);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_SUPPORT_H_
