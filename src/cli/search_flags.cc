#include "src/cli/search_flags.h"

#include <algorithm>
#include <regex>

#include "src/base/errors.h"
#include "src/base/quota.h"
#include "src/base/text.h"
#include "src/campaign/campaign.h"
#include "src/target/limits.h"

namespace xf {

void SearchFlags::Declare(Command command, const std::string& help_on_ops) {
  command
      .Option("--jobs", jobs,
              "Workers; by default one for each core that it may use")
      .Between(1, 1024);
  command.Option("--ops", ops, help_on_ops).Takes("A,B").NotEmpty();
  command
      .Option("--shard", shard, "Run this part of the sweep, of N parts in all")
      .Takes("I/N")
      .NotEmpty();
}

int SearchFlags::Jobs(const CheckerOptions& target, int workers) const {
  const Quota quota = OwnQuota();
  int most = static_cast<int>(
      std::max(1.0, std::min(quota.cores, quota.gigabytes / kGigabytesPerJob)));
  // This also stops a command before it makes a folder for a missing device.
  if (target.device == Device::kCuda) {
    Checker probe(target);
    most = std::min(
        most, JobsThatFit(probe.worker().target().free_gpu_megabytes, workers));
  }
  return jobs > 0 ? jobs : most;
}

std::vector<const Op*> SearchFlags::Ops() const {
  std::vector<const Op*> named;
  for (const std::string& name : Split(ops, ',')) {
    const size_t before = named.size();
    std::vector<std::string> stems;
    for (const Op& op : AllOps()) {
      if (op.ContinuesBlock()) continue;
      if (op.name == name || op.Stem() == name) named.push_back(&op);
      stems.emplace_back(op.Stem());
    }
    if (named.size() == before)
      throw InputError("--ops " + name + ": `exportfuzz ops` lists no such op" +
                       Suggestion(name, stems));
  }
  return named;
}

// Some CI systems count from 0 and others from 1, so 0/N is N/N.
Shard SearchFlags::OwnShard() const {
  if (shard.empty()) return {};
  std::smatch parts;
  if (std::regex_match(shard, parts, std::regex("([0-9]{1,6})/([0-9]{1,6})"))) {
    const size_t number = std::stoul(parts[1]);
    const size_t count = std::stoul(parts[2]);
    if (count > 0 && number <= count) return {number % count, count};
  }
  throw InputError("--shard " + shard +
                   ": expected I/N, such as 2/4, with I at most N");
}

}  // namespace xf
