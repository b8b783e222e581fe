#include "src/cli/commands.h"

namespace xf {

void AddDashboard(Command /*root*/) {}

}  // namespace xf
