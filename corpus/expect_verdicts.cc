// expect_verdicts FILE PIPELINE=VERDICT...: the body of each corpus test.

#include <fmt/format.h>

#include <string>
#include <vector>

#include "src/base/text.h"
#include "src/check/load.h"

int main(int argc, char** argv) try {
  std::vector<std::string> names;
  std::vector<std::string> expected;
  for (int i = 2; i < argc; ++i) {
    const std::vector<std::string> row = xf::Split(argv[i], '=');
    names.push_back(row.at(0));
    expected.push_back(row.at(1));
  }
  if (names.empty()) throw std::invalid_argument("no verdict is expected");
  xf::Checker checker({.pipelines = xf::PipelinesNamed(names)});
  const std::vector<xf::Result> results = xf::CheckFile(checker, argv[1]);
  int wrong = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    const xf::Verdict& verdict = results[i].verdict;
    const std::string actual(
        xf::Trim(fmt::format("{} {}", xf::kOutcomeName(verdict.outcome),
                             xf::kKindName(verdict.kind))));
    if (actual == expected[i]) continue;
    fmt::print("{}: expected '{}' but got '{}' {}\n", names[i], expected[i],
               actual, verdict.detail);
    ++wrong;
  }
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
