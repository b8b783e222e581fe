#include "src/cli/commands.h"

namespace xf {

void AddPromote(Command /*root*/) {}

}  // namespace xf
