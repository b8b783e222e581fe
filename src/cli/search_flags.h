// The flags that `run` and `sweep` share.

#ifndef EXPORTFUZZ_SRC_CLI_SEARCH_FLAGS_H_
#define EXPORTFUZZ_SRC_CLI_SEARCH_FLAGS_H_

#include <string>
#include <vector>

#include "src/cli/command.h"
#include "src/search/options.h"

namespace xf {

struct SearchFlags {
  int jobs = 0;  // It is 0 unless it was given.
  std::string ops;
  std::string shard;

  void Declare(Command command, const std::string& help_on_ops);

  // These throw InputError. A campaign with a baseline has two `workers` for
  // each job.
  int Jobs(const CheckerOptions& target, int workers = 1) const;
  std::vector<const Op*> Ops() const;
  Shard OwnShard() const;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CLI_SEARCH_FLAGS_H_
