#include "src/cli/commands.h"

namespace xf {

void AddMerge(Command /*root*/) {}

}  // namespace xf
