// One pipeline's table of the forms that it has tried, taken and refused.
//
// A form that nearly always comes with the same refusal is taken to cause it.
// Errors that are already reported are learned the same way, but count only
// while they are on today's list.

#ifndef EXPORTFUZZ_SRC_SEARCH_SUPPORT_MODEL_H_
#define EXPORTFUZZ_SRC_SEARCH_SUPPORT_MODEL_H_

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "src/base/files.h"
#include "src/feature/form.h"
#include "src/oracle/verdict.h"

namespace xf {

class SupportModel {
 public:
  void Record(const Facts& facts, const Verdict& verdict);

  // The signatures of the errors to keep away from.
  void AvoidErrors(std::set<std::string> signatures) {
    errors_ = std::move(signatures);
  }

  // How many programs have shown that the pipeline will not take this; 0 if
  // nothing speaks against it.
  int RefusalCount(const StatementFacts& statement) const;
  int RefusalCount(const FactSet& whole_program) const;
  // It takes the op's canonical spelling.
  int RefusalCount(const Op& op) const;

  // Whether the pipeline has yet to take the statement's op as it is spelled,
  // or a form of it that has come with a refusal.
  bool IsDoubtful(const StatementFacts& statement) const;

  // Counts one more use of the form, whatever came of it.
  void NoteTried(const Form& form) { ++forms_[form].tried; }
  int Tried(const Form& form) const { return EvidenceOn(form).tried; }

  // How many programs with this op the pipeline has taken.
  int Accepted(const Op& op) const { return EvidenceOn({&op}).accepted; }

  // A lesson that shuts out a whole op or fact is tried on a minimal program.
  // These are the forms of such lessons that the program has, and that no such
  // try has settled yet.
  std::vector<Form> Untested(const Facts& facts) const;
  // `verdict` is that of a minimal program with the form. If the pipeline took
  // it, refusals are laid on narrower forms from now on.
  void NoteTest(const Form& form, const Verdict& verdict);
  // A program of one statement is its op's minimal program.
  void NoteTestOfOp(const Facts& facts, const Verdict& verdict);

  // The ops and facts that a minimal program has shown to be refused, each with
  // its reason.
  std::map<std::string, std::string> Refusals() const;

  // Takes in what the file knows better. A missing or damaged file is only a
  // cache miss.
  void Load(const Path& file);
  void Save(const Path& file) const;

 private:
  enum class Test : uint8_t { kNone, kRefused, kTaken };

  struct Evidence {
    int changes = 0;  // Only this never falls, so it tells which copy is newer.
    int tried = 0;
    int seen = 0;
    int accepted = 0;
    Test test = Test::kNone;
    int tests = 0;  // A minimal program may be stopped by something else.
    std::map<std::string, int> stopped;  // Reasons are the keys.

    bool Explains(const Form& form, int count) const;
  };

  // Those of `forms` that have most often come with the reason, if any has
  // often enough.
  std::vector<Form> BestExplanations(const std::vector<Form>& forms,
                                     const std::string& reason);
  // The reason of the form's lesson, if that shuts out a whole op or fact.
  const std::string* BroadLesson(const Form& form) const;
  const Evidence& EvidenceOn(const Form& form) const;
  bool IsActive(const std::string& reason) const;
  int Against(const Form& form) const;

  std::unordered_map<Form, Evidence, Form::Hash> forms_;
  std::set<std::string> errors_;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_SEARCH_SUPPORT_MODEL_H_
