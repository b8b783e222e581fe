// Reads the worker's observations. docs/architecture.md describes them.

#ifndef EXPORTFUZZ_SRC_ORACLE_MESSAGES_H_
#define EXPORTFUZZ_SRC_ORACLE_MESSAGES_H_

#include "src/base/json.h"
#include "src/oracle/observation.h"

namespace xf {

// These throw Json::exception on a malformed message.
EagerRun ReadEager(const Json& eager);
PipelineRun ReadRun(const Json& result);
Failure ReadFailure(const Json& error);

// A finding stores its step as the worker sent it.
Step ReadStep(const Json& json);
Json StepJson(const Step& step);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_MESSAGES_H_
