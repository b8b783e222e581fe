// Answers "is this that fault?", of a verdict and of another fault.

#ifndef EXPORTFUZZ_SRC_TRIAGE_IDENTITY_H_
#define EXPORTFUZZ_SRC_TRIAGE_IDENTITY_H_

#include <optional>
#include <string>

#include "src/target/baseline.h"
#include "src/triage/fault.h"

namespace xf {

// Where a wrong result first shows. A part that cannot be told is empty.
struct Origin {
  std::string site;      // The converter, and what it gets wrong.
  std::string op;        // The graph op, without its overload.
  std::string function;  // The blamed step's.
};
Origin OriginOf(const Result& result);
Origin OriginOf(const Fault& fault);

// Whether a difference that shows at `seen` goes wrong where the fault does.
bool GoesWrongAt(const Fault& fault, const Origin& seen);

// Whether the verdict has the fault's kind, and its signature if it has one.
bool SameSymptom(const Fault& fault, const Verdict& verdict);
// The same, for its own symptom or any other that it has shown.
bool HasShown(const Fault& fault, const Verdict& verdict);

// Whether the fault's own program, checked with Effort::kExplain where the
// fault has a site, still has the fault's symptom and goes wrong there.
bool FailsAsRecorded(const Fault& fault, const Result& result);

// Whether two faults of one id are one. A program may fail in two ways.
inline bool SameEntry(const Fault& a, const Fault& b) {
  return a.signature == b.signature && a.changed_from == b.changed_from;
}

// A fault, with what comparing it needs. The fault must outlive this unchanged.
class Comparable {
 public:
  Comparable(const Fault& fault);  // NOLINT(google-explicit-constructor)

  const Fault* operator->() const { return fault_; }
  const Fault& operator*() const { return *fault_; }
  const std::string& evidence() const { return evidence_; }
  // These two are worked out when they are first needed.
  const std::string& text() const;
  const Facts& facts() const;

 private:
  const Fault* fault_;
  std::string evidence_;
  mutable std::optional<std::string> text_;
  mutable std::optional<Facts> facts_;
};

// Whether one program fails in one way in both.
bool SameProgram(const Comparable& a, const Comparable& b);

// Whether the fault may count a difference of which the baseline said this.
// Only a regression counts a regression, and one that is not known counts no
// old fault, whose trigger would then pass for its own.
bool CanMerge(const Fault& fault, Change change);

// Whether `b` is no news after `a`. A mistake about a known fault would hide a
// new one, so that takes its place of origin and its trigger together.
bool IsDuplicate(const Comparable& a, const Comparable& b);

// Adds the hits, symptoms, pipelines and triggers of another fault with the
// same cause.
void Absorb(Fault& fault, const Fault& other);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TRIAGE_IDENTITY_H_
