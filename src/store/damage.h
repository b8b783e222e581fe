// Moves what cannot be read out of a campaign's way, so that the night goes on.

#ifndef EXPORTFUZZ_SRC_STORE_DAMAGE_H_
#define EXPORTFUZZ_SRC_STORE_DAMAGE_H_

#include <string>
#include <vector>

#include "src/base/files.h"

namespace xf {

// Moves each damaged file or finding of the campaign into its folder "damaged",
// and returns a warning for each. The caller must hold the folder's lock.
// Throws FormatError for a file that a later release wrote.
std::vector<std::string> SetAsideDamage(const Path& folder);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_STORE_DAMAGE_H_
