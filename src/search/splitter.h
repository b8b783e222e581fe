// Finds out which members of a pack are not ok, in few checks.

#ifndef EXPORTFUZZ_SRC_SEARCH_SPLITTER_H_
#define EXPORTFUZZ_SRC_SEARCH_SPLITTER_H_

#include <functional>
#include <map>
#include <set>
#include <span>

#include "src/oracle/pipeline.h"
#include "src/oracle/verdict.h"
#include "src/search/candidate.h"

namespace xf {

// Checks one member or a pack of them, and returns the pipelines on which that
// was not ok. It has to split a pack in its turn.
using CheckMembers = std::function<std::set<const Pipeline*>(
    std::span<const Candidate>, const Pipelines&)>;

// Has each member checked again on the pipelines that `failed` on the pack.
// Those that a verdict points to go alone, and the others stay together. If it
// points to none, the pack is halved. Returns the pipelines on which some part
// was not ok.
std::set<const Pipeline*> SplitPack(
    std::span<const Candidate> members,
    const std::map<const Pipeline*, Verdict>& failed, Device device,
    const CheckMembers& check);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_SPLITTER_H_
