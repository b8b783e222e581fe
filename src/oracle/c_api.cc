// The oracle, for tools/gpu_check.py to call through ctypes.

#include <cstdio>

#include "src/oracle/messages.h"
#include "src/oracle/oracle.h"

// Takes the worker's `eager` and `result` events, and writes "KIND DETAIL" to
// `reply` if they differ. No failure counts as a refusal.
extern "C" bool Differs(const char* eager, const char* result,
                        const char* promise, char* reply, size_t room) {
  using namespace xf;  // NOLINT(google-build-using-namespace)
  const Pipeline pipeline{.promise = kPromiseName.Find(promise).value(),
                          .takes_shared_mutation = true};
  const Verdict verdict = Judge(pipeline, ReadEager(Json::parse(eager)),
                                ReadRun(Json::parse(result)));
  const std::string kind(
      kKindName(verdict.differs() ? verdict.kind : Kind::kError));
  std::snprintf(reply, room, "%s %s", kind.c_str(), verdict.detail.c_str());
  return !verdict.ok();
}
