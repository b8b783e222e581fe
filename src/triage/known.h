// The faults that need no second report: known ones, and those just found.

#ifndef EXPORTFUZZ_SRC_TRIAGE_KNOWN_H_
#define EXPORTFUZZ_SRC_TRIAGE_KNOWN_H_

#include <map>
#include <string>
#include <vector>

#include "src/triage/identity.h"

namespace xf {

using Hits = std::map<std::string, int64_t>;  // Faults' ids are the keys.

class KnownFaults {
 public:
  // Each folder holds one folder for each fault. Throws InputError.
  static KnownFaults Load(const std::vector<Path>& folders);

  const std::map<std::string, Fault>& faults() const { return faults_; }
  // Replaces one with the same id.
  void Put(const Fault& fault) { faults_.insert_or_assign(fault.id, fault); }
  void Remove(const std::string& id) { faults_.erase(id); }

  // Whether an entry stands for the finding. No entry of the built-in list
  // stands for a regression.
  bool Excuses(const Fault& finding) const;

  struct Triggered {
    const Fault* fault;
    std::vector<size_t> statements;  // The fault's trigger matches these.
  };
  // The faults that a program with these facts would set off on the pipeline.
  std::vector<Triggered> SetOffBy(const Facts& facts,
                                  const Pipeline& pipeline) const;

  // Returns the fault that the difference is a hit of: it has that fault's
  // trigger, symptom and origin, and goes away with the trigger. A cure alone
  // would prove little, since it cures a new fault in that statement too. If
  // the program still differs without that statement, `difference` becomes what
  // is left of it, and null is returned.
  const Fault* Explain(Difference& difference, Checker& checker) const;

 private:
  std::map<std::string, Fault> faults_;
};

// The list that comes with the program.
Path ShippedList();

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_KNOWN_H_
