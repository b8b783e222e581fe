#include "src/cli/commands.h"

namespace xf {

void AddReport(Command /*root*/) {}

}  // namespace xf
