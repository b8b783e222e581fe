#include "src/cli/commands.h"

namespace xf {

void AddBench(Command /*root*/) {}

}  // namespace xf
