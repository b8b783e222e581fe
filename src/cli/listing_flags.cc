#include "src/cli/listing_flags.h"

#include <unistd.h>

#include <cstdio>

namespace xf {

void ListingFlags::Declare(Command command) {
  command
      .Option("--project", filter.project,
              "Only those of PyTorch, TVM, ExecuTorch, ONNX or your pipeline")
      .Takes("NAME");
  command.Option("--pipeline", filter.pipeline, "Only those seen there")
      .Takes("NAME");
  command.Option("--op", filter.op, "Only those whose programs have this op")
      .Takes("NAME");
  command.Option("--top", top, "Only so many; on a terminal, 20 by default")
      .Takes("N")
      .Between(1, 1 << 30);
  command.Switch("--json", json, "Print a line of JSON for each");
}

void ListingFlags::Print(const std::vector<const Fault*>& faults) const {
  constexpr size_t kOnTerminal = 20;
  const std::vector<Cause> causes = Ranked(faults, filter);
  const size_t most =
      top.value_or(isatty(STDOUT_FILENO) != 0 ? kOnTerminal : causes.size());
  std::fputs((json ? ListingJson : Listing)(causes, most).c_str(), stdout);
}

}  // namespace xf
