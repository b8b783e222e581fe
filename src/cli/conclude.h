// How `run` and `merge` end.

#ifndef EXPORTFUZZ_SRC_CLI_CONCLUDE_H_
#define EXPORTFUZZ_SRC_CLI_CONCLUDE_H_

#include <string>

#include "src/cli/command.h"
#include "src/store/campaign_state.h"

namespace xf {

inline constexpr std::string_view kOnRegression = "regression";

void DeclareFailOn(Command command, std::string& fail_on);

// Prints the closing words, and returns the exit code. Throws HarnessError if
// the campaign broke.
int Conclude(const CampaignResult& result, const Path& folder,
             const std::string& fail_on);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_CLI_CONCLUDE_H_
