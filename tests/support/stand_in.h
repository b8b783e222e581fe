// A target with made-up faults, for tests of our own scheduling and triage. It
// traces nothing, and each check takes a tenth of a second on its own clock.

#ifndef EXPORTFUZZ_TESTS_SUPPORT_STAND_IN_H_
#define EXPORTFUZZ_TESTS_SUPPORT_STAND_IN_H_

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "src/base/files.h"
#include "src/program/text.h"
#include "src/target/checker.h"

namespace xf {

inline bool HasOp(const Program& program, std::string_view name) {
  return std::ranges::any_of(program.statements, [&](const Statement& each) {
    return each.op->name == name;
  });
}

class StandIn : public Checker {
 public:
  using Rule = std::function<Result(const Program&, const Pipeline&, Effort)>;

  explicit StandIn(Pipelines pipelines, Seconds deadline = Seconds::max())
      : Checker({.pipelines = std::move(pipelines), .deadline = deadline}) {}

  // Programs with the op get a wrong value, for which `function` is blamed.
  void Spoil(const std::string& op, const std::string& function = "") {
    rules.emplace_back([=](const Program& program, const Pipeline&, Effort) {
      if (!HasOp(program, op)) return Result();
      Result result{.verdict = Verdict::Differs(Kind::kValue, "it is wrong")};
      if (!function.empty())
        result.step = {.evidence = Evidence::kPass,
                       .stack = {{function, "mine.py", 1, "edit()"}}};
      return result;
    });
  }

  Checked Check(const Program& program, const Evaluation& /*evaluation*/,
                const Pipelines& pipelines, Effort effort,
                std::span<const size_t> /*parts*/) override {
    checked.push_back(program);
    Checked all;
    for (const Pipeline* pipeline : pipelines) {
      Result result;
      for (const Rule& rule : rules) {
        if (result.verdict.ok()) result = rule(program, *pipeline, effort);
      }
      result.pipeline = pipeline;
      all.results.push_back(std::move(result));
    }
    return all;
  }
  Result Blame(const Program& program, const Pipeline& pipeline,
               Kind /*kind*/) override {
    return CheckOne(program, pipeline);
  }
  Versions versions() override { return {{"torch", "1"}}; }
  std::string Unavailable(const Pipeline& /*pipeline*/) override { return ""; }
  std::string SelfTest(const Pipeline& /*pipeline*/) override {
    return sickness;
  }
  std::string Repro(const Program& program, const Pipeline& /*pipeline*/,
                    Kind /*kind*/, const std::string& /*detail*/,
                    bool /*brief*/) override {
    return FormatProgram(program);
  }
  std::optional<std::string> ScriptFailure(const Path& /*script*/,
                                           Seconds /*timeout*/) override {
    return "It fails.";
  }
  std::string Environment() override { return ""; }

  Seconds time() const { return Seconds(0.1) * checked.size(); }

  std::vector<Rule> rules;
  std::vector<Program> checked;
  std::string sickness;  // Its self-tests give this.
};

}  // namespace xf

#endif  // EXPORTFUZZ_TESTS_SUPPORT_STAND_IN_H_
