// The traced pipelines under libFuzzer, guided by the lines that they reach in
// the targets' Python code. Takes --pipelines=A,B and --python=PATH.

#include <array>
#include <map>

#include "fuzz/driver.h"
#include "src/base/errors.h"
#include "src/base/text.h"
#include "src/search/pack.h"
#include "src/search/support.h"
#include "src/target/checker.h"

namespace xf {
namespace {

XF_EXTRA_COUNTERS std::array<uint8_t, 1 << 18> lines;

class Traced : public FuzzTarget {
 public:
  void Start(std::span<char*> arguments) override {
    CheckerOptions options{
        .pipelines = PipelinesNamed({"export", "decomposed", "relax"}),
        .searching = true};
    for (const std::string_view argument : arguments) {
      const std::string_view value = argument.substr(argument.find('=') + 1);
      if (argument.starts_with("--pipelines="))
        options.pipelines = PipelinesNamed(Split(value, ','));
      if (argument.starts_with("--python="))
        options.python = std::filesystem::absolute(value);
    }
    if (options.pipelines.empty())
      throw InputError("--pipelines= names no pipeline");
    checker_ = std::make_unique<Checker>(options);
    for (const Pipeline* pipeline : options.pipelines) {
      const std::string reason = pipeline->native
                                     ? "it has a fuzzer of its own"
                                     : checker_->Unavailable(*pipeline);
      if (!reason.empty()) throw InputError(pipeline->name + ": " + reason);
      checker_->RequireHealthy(*pipeline);
      Baseline none;
      support_.emplace(pipeline, *pipeline)
          .first->second.Load(SupportFile({*checker_, none}, *pipeline));
    }
  }

  std::span<uint8_t> counters() override { return lines; }

  // For one pipeline at a time, as in a campaign.
  bool Admits(const Program& program, Random& random) override {
    const Pipeline& pipeline = *random.Pick(checker_->options().pipelines);
    const std::optional<Candidate> candidate =
        MakeCandidate(program, kFuzzedDevice);
    return candidate &&
           support_.at(&pipeline).Refusals(candidate->facts) == 0 &&
           Known().SetOffBy(candidate->facts, pipeline).empty();
  }

  void Check(const Program& program, const Evaluation& evaluation) override {
    const Checked checked =
        checker_->Check(program, evaluation, checker_->options().pipelines);
    for (const uint32_t line : checked.lines) lines[line % lines.size()] = 1;
    const Facts facts = Describe(program, evaluation);
    for (const Result& result : checked.results) {
      support_.at(result.pipeline).Record(facts, result.verdict);
      if (result.verdict.differs() &&
          !IsKnown({program, result.pipeline, result.verdict}))
        ReportDifference(program, *result.pipeline, result.verdict);
    }
  }

 private:
  bool IsKnown(Difference difference) {
    const size_t length = difference.program.statements.size();
    return HasKnownMessage(difference.verdict) ||
           Known().Explain(difference, *checker_) != nullptr ||
           (difference.program.statements.size() < length &&
            IsKnown(difference));
  }

  std::unique_ptr<Checker> checker_;
  std::map<const Pipeline*, Support> support_;
};

}  // namespace

FuzzTarget& TheTarget() {
  static Traced target;
  return target;
}

}  // namespace xf
