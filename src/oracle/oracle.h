// Two observations and a pipeline's promises give a verdict.

#ifndef EXPORTFUZZ_SRC_ORACLE_ORACLE_H_
#define EXPORTFUZZ_SRC_ORACLE_ORACLE_H_

#include "src/oracle/compare.h"
#include "src/oracle/observation.h"
#include "src/oracle/pipeline.h"
#include "src/oracle/verdict.h"

namespace xf {

Verdict Judge(const Pipeline& pipeline, const EagerRun& eager,
              const PipelineRun& run, Precision precision = Precision::kExact);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_ORACLE_ORACLE_H_
