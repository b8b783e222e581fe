// Has the real worker measure cases, and works out what relates one to another.

#ifndef EXPORTFUZZ_SRC_OVERHEAD_METER_H_
#define EXPORTFUZZ_SRC_OVERHEAD_METER_H_

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "src/overhead/profile.h"
#include "src/overhead/results.h"
#include "src/overhead/workloads.h"
#include "src/target/worker.h"

namespace xf::overhead {

// How many times each of a variant's stages is timed.
int RepetitionsFor(const Variant& variant);

// Every method throws HarnessError if the worker itself is broken.
class Meter {
 public:
  // Starts the worker. A variant's stages are measured together, as they start
  // from each other's products, so all the cases have to be known at once.
  Meter(const WorkerOptions& worker, const std::vector<Case>& cases);
  ~Meter();

  // One of the cases, with its ratios, and its growth if it ends a series.
  Reading Read(const Case& wanted);

  const Versions& versions() const { return versions_; }
  // The smallest benchmark of each series has one.
  const Profiles& profiles() const { return profiles_; }

 private:
  // Null if it is not among the cases, or failed.
  const Reading* Working(const Case& wanted);
  void Measure(const Variant& variant);
  void AddRatiosToPlain(const Case& wanted, Reading& reading);
  void AddGrowth(const Case& wanted, Reading& reading);

  std::unique_ptr<Connection> connection_;
  Device device_;
  Versions versions_;
  Profiles profiles_;
  std::map<Variant, std::set<std::string>> stages_;
  std::map<Variant, std::map<std::string, Reading>> measured_;  // By stage.
};

}  // namespace xf::overhead

#endif  // EXPORTFUZZ_SRC_OVERHEAD_METER_H_
