// The flags with which `known list` and `report` choose and print faults.

#ifndef EXPORTFUZZ_SRC_CLI_LISTING_FLAGS_H_
#define EXPORTFUZZ_SRC_CLI_LISTING_FLAGS_H_

#include <optional>
#include <vector>

#include "src/cli/command.h"
#include "src/report/ranking.h"

namespace xf {

struct ListingFlags {
  FaultFilter filter;
  std::optional<uint64_t> top;
  bool json = false;

  void Declare(Command command);
  void Print(const std::vector<const Fault*>& faults) const;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CLI_LISTING_FLAGS_H_
