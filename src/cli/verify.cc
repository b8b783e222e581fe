#include "src/cli/commands.h"

namespace xf {

void AddVerify(Command /*root*/) {}

}  // namespace xf
