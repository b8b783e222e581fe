// The file through which a worker hands over large tensors. It has no name and
// lives in memory, so nothing is left behind, however the process ends.

#ifndef EXPORTFUZZ_SRC_TARGET_SPOOL_H_
#define EXPORTFUZZ_SRC_TARGET_SPOOL_H_

#include <string>
#include <string_view>
#include <vector>

#include "src/base/descriptor.h"
#include "src/oracle/observation.h"

namespace xf {

class Spool {
 public:
  Spool();
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  // Another process can open it by this path.
  std::string path() const;

  // Makes their bulks readable for as long as the spool lives. Throws
  // HarnessError if the worker has not written one.
  void Attach(EagerRun& eager);
  void Attach(PipelineRun& run);

 private:
  void Attach(Leaf& leaf);
  void Attach(Call& call);
  const char* Map(size_t bytes);

  Descriptor file_;
  std::vector<std::string_view> mappings_;  // Each longer than the last.
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TARGET_SPOOL_H_
