// Reads the worker's messages. docs/worker.md describes them.

#ifndef EXPORTFUZZ_SRC_WORKER_MESSAGES_H_
#define EXPORTFUZZ_SRC_WORKER_MESSAGES_H_

#include "src/base/json.h"
#include "src/oracle/observation.h"
#include "src/worker/target.h"

namespace xf {

// These throw Json::exception on a malformed message.
Target ReadTarget(const Json& hello);
EagerRun ReadEager(const Json& eager);
PipelineRun ReadRun(const Json& result);
Failure ReadFailure(const Json& error);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_WORKER_MESSAGES_H_
